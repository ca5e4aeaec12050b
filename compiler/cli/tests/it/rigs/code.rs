//! Generated adapters and exported suites, compiled and run.

use super::{Ended, Folder, PUMP, PUMP_ADAPTER, has};

const ODD: &str = include_str!("odd.weave");
const LATE: &str = "tick 1s input go output done(picked: bool) within 2s output beat(picked: bool)
    machine M { initial state A { on go -> B { send done(false) } }
    final state B { every 1s { send beat(choose(false, true)) } } }";
const BEGIN: &str = "Fill in from here";
const END: &str = "Fill in up to here";

struct Language {
    lang: &'static str,
    to: &'static str,
    ending: &'static str,
    tools: &'static [&'static str],
    /// The commands that build the adapter and the tests, if any must, and those that start them.
    build: &'static [&'static str],
    adapter: &'static str,
    tests: &'static str,
    /// The body of `input_echo` as it is generated, and filled in.
    echo: [&'static str; 2],
    /// Likewise the bodies that make an implementation of [`LATE`] which sends its output a tick late.
    late: &'static [[&'static str; 2]],
}

const PYTHON: Language = Language {
    lang: "python",
    to: "pytest",
    ending: "py",
    tools: &["python3", "python3 -m pytest"],
    build: &[],
    adapter: "python3 -B adapter.py",
    tests: "python3 -B -m pytest -q -p no:cacheprovider test_it.py",
    echo: [
        "raise NotImplementedError(\"input_echo\")",
        "self.rig.output_ech_o(int_2, self_2, self.rig.choose())",
    ],
    late: &[
        ["raise NotImplementedError(\"input_go\")", "pass"],
        [
            "raise NotImplementedError(\"wait\")",
            "self.rig.output_beat(self.rig.choose()); self.rig.output_done(False)",
        ],
    ],
};

const C: Language = Language {
    lang: "c",
    to: "c",
    ending: "c",
    tools: &["cc"],
    build: &[
        "cc -std=c99 -Wall -Wextra -pedantic -Werror -o adapter adapter.c",
        "cc -std=c99 -Wall -Wextra -pedantic -Werror -o test_it test_it.c",
    ],
    adapter: "./adapter",
    tests: "./test_it",
    echo: ["fw_die(\"input_echo is not filled in\");", "output_ech_o(int_2, self_2, choose_bool());"],
    late: &[
        ["fw_die(\"input_go is not filled in\");", ""],
        ["fw_die(\"sut_wait is not filled in\");", "output_beat(choose_bool()); output_done(false);"],
    ],
};

const RUST: Language = Language {
    lang: "rust",
    to: "rust",
    ending: "rs",
    tools: &["rustc"],
    build: &[
        "rustc --edition 2021 -D warnings adapter.rs",
        "rustc --edition 2024 -D warnings --test test_it.rs",
    ],
    adapter: "./adapter",
    tests: "./test_it",
    echo: ["todo!(\"input_echo\")", "let picked = rig.choose(); rig.output_ech_o(int_2, self_2, picked)"],
    late: &[
        ["todo!(\"input_go\")", ""],
        ["todo!(\"wait\")", "let picked = rig.choose(); rig.output_beat(picked); rig.output_done(false)"],
    ],
};

/// The part of an adapter that is the user's, with what comes before and after it.
fn parts(adapter: &str) -> [&str; 3] {
    let begin = adapter.find(BEGIN).unwrap();
    let begin = begin + adapter[begin..].find('\n').unwrap() + 1;
    let end = adapter[..adapter.find(END).unwrap()].rfind('\n').unwrap() + 1;
    [&adapter[..begin], &adapter[begin..end], &adapter[end..]]
}

impl Language {
    /// Builds the adapter and the exported tests, and gives how `run` and those tests end.
    fn try_out(&self, folder: &Folder, adapter: &str, options: &str) -> [Ended; 2] {
        folder.write(&format!("adapter.{}", self.ending), adapter);
        self.build.iter().for_each(|command| drop(folder.shell(command).expect(0)));
        [
            folder.faultweave(&format!("run sump_pump.weave {options} -- {}", self.adapter)),
            folder.shell(self.tests),
        ]
    }

    fn generate(&self, spec: &str, sut: &str, options: &str) -> (Folder, String) {
        let folder = Folder::with(&[("sump_pump.weave", spec)]);
        let adapter =
            folder.faultweave(&format!("adapter sump_pump.weave --lang {}{sut}", self.lang)).expect(0).out;
        folder
            .faultweave(&format!(
                "export sump_pump.weave --to {} -o test_it.{} {options}",
                self.to, self.ending
            ))
            .expect(0);
        (folder, adapter)
    }

    fn passes_the_pump_and_fails_its_bugs(&self, controller: &str, delay: [&str; 2]) {
        let (folder, generated) = self.generate(PUMP, " --sut Control", "--sut Control");
        let [before, _, after] = parts(&generated);
        for ended in self.try_out(&folder, &[before, controller, after].concat(), "--sut Control") {
            ended.expect(0);
        }
        for bug in [controller.replace(" = 3", " = 4"), controller.replace(delay[0], delay[1])] {
            assert_ne!(bug, controller);
            let [run, tests] = self.try_out(
                &folder,
                &[before, &bug, after].concat(),
                "--sut Control --no-shrink --format json",
            );
            assert!(run.status == 1 && run.json()["errors"] == 0 && tests.status != 0, "{run:?}\n{tests:?}");
            tests.says("did not come");
        }
    }

    fn accepts_any_name_and_carries_any_value(&self) {
        let (folder, generated) = self.generate(ODD, "", "--cover transitions,classes,failures");
        // What is not filled in never passes.
        let [run, tests] = self.try_out(&folder, &generated, "--cover transitions");
        assert!(run.status == 1 && tests.status != 0, "{run:?}\n{tests:?}");
        let options = "--cover usage --uses 10 --use-length 5";
        let only_echo = ODD.replace("rig: bool)\ninput", "rig: bool) weight 100000\ninput");
        let (folder, generated) = self.generate(&only_echo, "", options);
        for ended in self.try_out(&folder, &generated.replace(self.echo[0], self.echo[1]), options) {
            ended.expect(0);
        }
    }

    /// The implementation beats in the first tick, where the second spec does not.
    fn follows_the_spec_while_an_output_is_owed(&self) {
        let fill_in = |generated| {
            self.late.iter().fold(generated, |text: String, [stub, body]| text.replace(stub, body))
        };
        let (folder, generated) = self.generate(LATE, "", "--cover states");
        for ended in self.try_out(&folder, &fill_in(generated), "--cover states") {
            ended.expect(0);
        }
        let slower = "every 1s { let picked = choose(false, true) } every 2s { send beat(false) }";
        // So long a tolerance outlasts the ticks that an exported test lists.
        let spec = LATE
            .replace("every 1s { send beat(choose(false, true)) }", slower)
            .replace("within 2s", "within 1002s");
        let (folder, generated) = self.generate(&spec, "", "--cover states");
        let [run, tests] = self.try_out(&folder, &fill_in(generated), "--cover states");
        run.expect(1).says("`beat(false)` came after the last step, when the spec would not send it");
        assert_ne!(tests.says("came when it was not due").status, 0);

        // After the first tick no other is possible before a delivery, which brings a beat.
        let spec = "tick 1s input go output done(picked: bool) within 2s output beat(picked: bool)
            channel bus(1) within 1s message ping via bus
            machine M { initial state A { on go -> B { send ping } }
            state B { after 1s -> C { send beat(false); send done(false); send done(false) } }
            final state C { on ping { send beat(true) } } }";
        let (folder, generated) = self.generate(spec, "", "--cover states");
        let choosers =
            [("self.rig.choose())", "False)"), ("choose_bool())", "false)"), ("= rig.choose()", "= false")];
        let adapter =
            choosers.iter().fold(fill_in(generated), |text, (call, value)| text.replace(call, value));
        for ended in self.try_out(&folder, &adapter, "--cover states") {
            ended.expect(0);
        }
    }

    fn works(&self, controller: &str, never_sounds: [&str; 2]) {
        if self.tools.iter().all(|tool| has(tool)) {
            self.passes_the_pump_and_fails_its_bugs(controller, never_sounds);
            self.accepts_any_name_and_carries_any_value();
            self.follows_the_spec_while_an_output_is_owed();
        }
    }
}

#[test]
fn python() {
    PYTHON.works(parts(PUMP_ADAPTER)[1], ["while self.bus:", "while False:"]);
}

#[test]
fn c() {
    C.works(include_str!("pump.c.in"), ["i < on_bus", "i < 0"]);
}

#[test]
fn rust() {
    RUST.works(include_str!("pump.rs.in"), ["rig.output_siren(says)", "()"]);
}

#[test]
fn the_examples_adapter_is_the_generated_one() {
    let generated = PYTHON.generate(PUMP, " --sut Control", "--cover states").1;
    let ([before, _, after], example) = (parts(&generated), PUMP_ADAPTER.replace("\r\n", "\n"));
    assert_eq!([before, parts(&example)[1], after].concat(), example);
}

#[test]
fn procedures_are_numbered_and_a_name_in_them_stays_text() {
    let page =
        Folder::pump().faultweave("export a.weave --to markdown --sut Control --cover transitions").expect(0);
    page.says("\n0. Reset the system, with no fault active. Expect no new output.\n1. Set `Sump.level` to `")
        .says("Wait 1s. Expect `pump(false)`; `siren(Flood)` within 2s.\n");
    let folder = Folder::with(&[("a.weave", ODD)]);
    folder
        .faultweave("export a.weave --to markdown --cover transitions")
        .expect(0)
        .says("input `{{spec}} %s */ <x> | =1`.");
    let table = folder.faultweave("export a.weave --to csv --cover transitions").expect(0).out;
    assert!(table.starts_with("\u{feff}Test,Step,Action,Expected,Covers,Observed,Result\n"), "{table}");
    assert!(table.contains("M;'=1") && !table.contains(";=1"), "{table}");
}

#[test]
fn an_adapter_never_replaces_a_file() {
    let folder = Folder::pump();
    folder.faultweave("adapter a.weave --lang python -o adapter.py").expect(2).says("already there");
    assert_eq!(folder.read("adapter.py"), PUMP_ADAPTER);
}
