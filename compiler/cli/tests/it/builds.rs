//! `--depfile`, as Make and CMake read it. `.ci/build-script` tests the same example with cargo.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::folder::{Ended, Folder, has};

/// A copy of the example, and the commands that build it and run its tests.
struct Build {
    folder: Folder,
    /// The folder of the example, in the scratch folder.
    root: &'static str,
    commands: &'static str,
}

impl Build {
    fn new(root: &'static str, commands: &'static str) -> Build {
        let folder = Folder::with(&[]);
        folder.copy("examples/build_script", root);
        Build { folder, root, commands }
    }

    fn script(&self, script: &str) -> Ended {
        self.folder.script(&format!("cd '{}' && {script}", self.root))
    }

    fn run(&self) -> Ended {
        self.script(self.commands)
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        let name = format!("{}/{name}", self.root);
        // The time of a file may be too coarse to tell an edit from the build just before it.
        std::thread::sleep(Duration::from_millis(50));
        self.folder.write(&name, self.folder.read(&name).replace(from, to));
    }

    fn generated_at(&self) -> SystemTime {
        let file = File::open(self.folder.path(self.root).join("build/door_tests.c")).unwrap();
        file.metadata().unwrap().modified().unwrap()
    }

    /// Checks that the tests are made again when a file of the spec changes, and only then.
    fn follows_the_spec(&self) {
        self.run().expect(0).says("ok 1");
        let first = self.generated_at();
        self.edit("c/door.c", "5000", "6000");
        assert_ne!(self.run().says("did not come").status, 0);
        assert_eq!(self.generated_at(), first);

        self.edit("spec/timing.weave", "5s", "6s");
        self.run().expect(0);
        self.edit("spec/timing.weave", "6s", "SOON");
        assert_ne!(self.run().says("unknown-name").status, 0);

        self.script("rm spec/timing.weave").expect(0);
        self.edit("spec/door.weave", "import \"timing.weave\"", "tick 1s  const UNLOCKED_FOR = 6s");
        self.run().expect(0);
    }
}

#[test]
fn make_follows_the_spec_in_a_folder_with_an_awkward_name() {
    if has("make") && has("cc") {
        Build::new("a b#1 $x:ü", "make test").follows_the_spec();
    }
}

#[test]
fn cmake_follows_the_spec() {
    if has("cmake") && has("make") && has("cc") {
        let commands = "cmake -S . -B build && cmake --build build && ctest --test-dir build --verbose";
        Build::new("a b", commands).follows_the_spec();
    }
}

#[test]
fn make_does_not_keep_a_suite_with_unknown_goals() {
    if has("make") {
        let build = Build::new("door", "make test");
        // The error ends each run that could open the door.
        build.edit("spec/door.weave", "machine Door {", "machine Door { var n: 0..0 = 0");
        build.edit("spec/door.weave", "send bolt(false)", "n += 1; send bolt(false)");
        build.run().expect(2).says("Deleting file");
        assert!(!build.folder.path("door/build/door_tests.c").exists());
    }
}

#[test]
fn a_depfile_names_each_file_that_was_read_or_refuses_it() {
    let folder = Folder::with(&[
        ("faultweave.toml", "[[spec]]\nfile = 'a.weave'"),
        ("a.weave", "import \"b #$.weave\""),
        ("b #$.weave", "machine M { initial final state S }"),
    ]);
    folder.faultweave("verify -o $#.json --depfile out.d").expect(0);
    let root = folder.path("").canonicalize().unwrap();
    let names = ["a.weave", "b\\ \\#$$.weave", "faultweave.toml"];
    let [a, b, project] = names.map(|name| format!("{}/{name}", root.display()));
    assert_eq!(folder.read("out.d"), format!("$$\\#.json: {a} {b} {project}\n{a}:\n{b}:\n{project}:\n"));

    for name in ["a;b.json", "a%b.json", "a\\b.json"] {
        folder
            .faultweave(&format!("verify -o {name} --depfile out.d"))
            .expect(2)
            .says("a depfile cannot name");
        assert!(!folder.path(name).exists());
    }
}
