//! `faultweave diagram`.

#[expect(dead_code, reason = "the tests of the drawing use the rest")]
#[path = "../../../diagram/tests/it/geometry.rs"]
mod geometry;

use self::geometry::check;
use crate::faultweave;

const WASHER: &str = include_str!("../../../diagram/tests/it/washer.weave");

#[test]
fn the_pictures_of_the_manual_are_those_of_today() {
    let spec = ("a.weave", &include_bytes!("../../../../examples/railroad/railroad.weave")[..]);
    let causes = faultweave(&[spec], "causes a.weave --format json").1;
    for (options, picture) in [
        ("--of Controller", include_str!("../../../../docs/images/machine.svg")),
        ("--of Accident", include_str!("../../../../docs/images/tree.svg")),
        ("--load c.json --run RoadExposed:gate_stuck_open", include_str!("../../../../docs/images/run.svg")),
    ] {
        let drawn =
            faultweave(&[spec, ("c.json", causes.as_bytes())], &format!("diagram a.weave {options}")).1;
        assert!(drawn.lines().eq(picture.lines()), "draw it again: diagram railroad.weave {options}");
    }
}

#[test]
fn a_component_is_drawn_by_its_name_or_by_the_path_of_a_part() {
    let spec = ("a.weave", &include_bytes!("../../../../examples/wheel_brakes/wheel_brakes.weave")[..]);
    for (options, picture) in [
        ("", include_str!("../../../../docs/images/system.svg")),
        (" --of Axle", include_str!("../../../../docs/images/component.svg")),
    ] {
        let drawn = faultweave(&[spec], &format!("diagram a.weave{options}")).1;
        assert!(drawn.lines().eq(picture.lines()), "draw it again: diagram wheel_brakes.weave{options}");
    }
    let drawn = faultweave(&[spec], "diagram a.weave --of axle[Right,Rear]").1;
    assert!(check(&drawn).has("The frame is axle[Right,Rear], one of its 4 parts."));
}

#[test]
fn the_command_picks_a_subject_a_format_and_a_run() {
    let spec = ("a.weave", WASHER.as_bytes());
    let (status, drawn, _) = faultweave(&[spec], "diagram a.weave");
    assert!(status == 0 && check(&drawn).has("Machines and messages"));
    assert!(faultweave(&[spec], "diagram a.weave --of All --to mermaid").1.contains("AT LEAST 2 OF 3"));
    let (status, _, error) = faultweave(&[spec], "diagram a.weave --of Nothing");
    assert!(status == 2 && error.contains("`Washer`"), "{error}");
    assert_eq!(faultweave(&[spec], "diagram a.weave -o a.png").0, 2);

    let twins =
        "machine `../M` { initial final state S  state T }  machine m { initial final state S  state T }";
    let (_, paths, _) = faultweave(&[("a.weave", twins.as_bytes())], "diagram a.weave --all out --to dot");
    assert_eq!(paths.replace('\\', "/"), "out/system.dot\nout/M.dot\nout/m_2.dot\n");

    let endless = br#"{"start": {"outputs": []}, "loop": 1, "steps": [
        {"wait_ms": 5000, "outputs": []}, {"input": "halt", "args": [], "outputs": []}]}"#;
    let (_, chart, error) = faultweave(&[spec, ("run.json", endless)], "diagram a.weave --load run.json");
    assert!(check(&chart).has("from step 2 on, over and over 2. halt"), "{error}");
}
