//! The diagrams of the top level and of components.

use faultweave_diagram::{Format, Subject, draw, named, subjects};
use faultweave_model::Model;

use crate::{check_all, model};

const LEGS: &str = "
    input pedal(down: bool)
    machine Pedal { var pressed: bool = false  initial state Fitted { on pedal(down) { pressed = down } } }
    signal pump: 0..9 = 9
    component Valve(supply: 0..9, open: bool) {
      signal out: 0..9 = open ? supply : 0
      fault stuck permanent { hold open }
      fault worn permanent {}
      machine Seat { initial state Dry { when out > 0 -> Wet }  state Wet }
    }
    component Leg(wanted: bool) {
      part meter[w: 0..3] = Valve(supply: pump, open: wanted)
      signal braking: bool = any(w in 0..3: meter[w].out > 0)
    }
    part leg[s: 0..1] = Leg(wanted: Pedal.pressed)
    machine Lamp { initial state Off { when leg[0].braking -> On }  state On }
    fault cut permanent { override leg[0].wanted = false }";

/// The blocks of a diagram and then its arrows, as `from > to: label`, read back from its DOT.
fn outline(model: &Model, name: &str) -> Vec<String> {
    let dot = draw(model, named(model, name).unwrap(), Format::Dot);
    let items = dot.lines().filter_map(|line| line.trim().split_once(" [label=\""));
    let items = Vec::from_iter(items.map(|(id, rest)| (id, rest.split('"').next().unwrap())));
    let block = |id| items.iter().find(|it| it.0 == id).unwrap().1.split("\\n").next().unwrap();
    let told = items.iter().map(|&(id, label)| match id.split_once(" -> ") {
        Some((from, to)) => format!("{} > {}: {label}", block(from), block(to)),
        None => label.to_owned(),
    });
    told.map(|line| line.replace("\\n", ", ").trim_end_matches(": ").to_owned()).collect()
}

#[track_caller]
fn check(text: &str, name: &str, expected: &str) {
    let model = model(text);
    let mut expected = Vec::from_iter(expected.lines().map(str::trim));
    let mut outline = outline(&model, name);
    expected.sort_unstable();
    outline.sort_unstable();
    assert_eq!(outline, expected);
    check_all(&model);
}

#[test]
fn the_top_level_has_one_block_for_an_array_of_parts() {
    let expected = "environment, inputs
        Pedal
        Lamp
        pump, signal
        leg × 2, Leg, 8 faults each, fault cut
        environment > Pedal: pedal
        Pedal > leg × 2: pressed → wanted
        pump > leg × 2
        leg × 2 > Lamp: braking";
    check(LEGS, "system", expected);
}

#[test]
fn a_component_shows_its_inside_and_what_crosses_its_frame() {
    let expected = "wanted, parameter, fault cut
        meter × 4, Valve, 2 faults each
        braking, signal
        outside, gives these
        outside, uses these
        outside > meter × 4: pump → supply
        wanted > meter × 4: → open
        meter × 4 > braking: out
        braking > outside";
    check(LEGS, "Leg", expected);
    let expected = "supply, parameter
        open, parameter, fault stuck
        out, signal
        Seat
        worn, fault
        outside, uses these
        supply > out
        open > out
        out > Seat
        out > outside";
    check(LEGS, "leg[1].meter[2]", expected);
}

#[test]
fn a_message_shows_at_the_levels_that_it_passes() {
    let text = "input go  message ask  output done
        component Relay(message from, message to) {
          channel wire(1)  message pass via wire
          machine In { initial state S { on from { send pass } } }
          machine Out { initial state S { on pass { send to } } }
        }
        part first = Relay(from: go, to: ask)
        part second = Relay(from: ask, to: done)";
    let expected = "environment, inputs
        environment, outputs
        first, Relay
        second, Relay
        environment > first: go
        first > second: ask
        second > environment: done";
    check(text, "system", expected);
    let expected = "environment, inputs
        In
        Out
        wire, channel of 1
        outside, uses these
        environment > In: go
        In > wire: pass
        wire > Out: pass
        Out > outside: ask";
    check(text, "Relay", expected);
}

#[test]
fn an_array_has_a_loop_only_if_its_elements_read_each_other() {
    let text = "machine Own[i: 0..2] { var n: bool = false  initial state S { when !Own[i].n { n = true } } }
        machine Ring[i: 0..2] { var n: bool = false  initial state S { when Ring[(i + 1) % 3].n { n = true } } }";
    check(text, "system", "Own × 3\nRing × 3\nRing × 3 > Ring × 3: n");
}

#[test]
fn a_spec_needs_no_machine() {
    let text = "component Source { signal live: bool = true  fault dead permanent { override live = false } }
        component Empty {}
        part source[k: 0..2] = Source
        part spare = Empty
        signal raw[k: 0..2]: bool = source[k].live
        signal vote: bool = count(k in 0..2: raw[k]) >= 2";
    let expected = "source × 3, Source, 1 fault each
        spare, Empty
        raw × 3, signal
        vote, signal
        source × 3 > raw × 3: live
        raw × 3 > vote";
    check(text, "system", expected);
}

#[test]
fn each_declaration_is_drawn_once_and_the_rest_on_request() {
    let model = model(LEGS);
    let names = Vec::from_iter(subjects(&model).iter().map(|subject| subject.name(&model)));
    assert_eq!(names, ["system", "Leg", "Valve", "leg[0].meter[0].Seat", "Lamp"]);
    let name = |name| named(&model, name).map(|subject| subject.name(&model));
    assert_eq!(name("Pedal"), Some("Pedal"));
    assert_eq!(name("leg[1].meter[3].Seat"), Some("leg[1].meter[3].Seat"));
    assert_eq!(name("leg.meter.Seat"), Some("leg[0].meter[0].Seat"));
    assert_eq!(named(&model, "leg"), Some(Subject::Part(0)));
    assert_eq!(name("leg[2]"), None);
}
