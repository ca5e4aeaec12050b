//! What the conformance tests share: the specs with known answers, generated ones, and an oracle.

mod oracle;

use std::path::{Path, PathBuf};

use faultweave_generator::Options;
use faultweave_model::Model;
pub use oracle::{Oracle, Step};

/// The folder of the specs with known answers.
pub fn specs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../specs")
}

/// The model of a spec that has no errors.
pub fn compile(text: &str) -> Model {
    faultweave_analysis::compile_text(text).unwrap_or_else(|errors| panic!("{errors}\n{text}"))
}

/// The model of the spec at `path`, with constants set as `NAME=VALUE` would.
pub fn load(path: &Path, set: &[(String, String)]) -> Model {
    faultweave_analysis::compile(path, &|path: &Path| std::fs::read_to_string(path), set)
        .expect("the spec has no errors")
}

/// A spec, and the contents of the `.expected.json` beside it.
pub struct Case {
    /// Its path within [`specs`], without the ending.
    pub name: String,
    /// Its model.
    pub model: Model,
    /// Its known answers.
    pub expected: serde_json::Value,
}

impl Case {
    /// The case of that name.
    pub fn named(name: &str) -> Case {
        let expected = std::fs::read_to_string(specs().join(format!("{name}.expected.json")))
            .expect("a case has answers");
        let model = load(&specs().join(format!("{name}.weave")), &[]);
        Case {
            name: name.into(),
            model,
            expected: serde_json::from_str(&expected).expect("the answers are JSON"),
        }
    }

    /// All cases in a folder of [`specs`].
    pub fn all_in(folder: &str) -> Vec<Case> {
        let files = std::fs::read_dir(specs().join(folder)).expect("the folder exists").flatten();
        let mut names: Vec<_> = files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".expected.json")?.to_owned()))
            .collect();
        names.sort();
        assert!(!names.is_empty());
        names.iter().map(|name| Case::named(&format!("{folder}/{name}"))).collect()
    }
}

/// Generated specs with their texts: `usual` of them, or the seeds that `FAULTWEAVE_SEEDS=FROM..TO` names.
///
/// Every other one uses the whole language, and the rest only its core.
pub fn generated(usual: u64) -> impl Iterator<Item = (String, Model)> {
    let parse = |seeds: String| {
        seeds.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?))
    };
    let seeds = std::env::var("FAULTWEAVE_SEEDS")
        .map_or(0..usual, |seeds| parse(seeds).expect("FAULTWEAVE_SEEDS is FROM..TO"));
    seeds.map(|seed| {
        let text = faultweave_generator::spec(
            seed,
            &if seed % 2 == 0 { Options::core() } else { Options::with_additions() },
        );
        let model = compile(&text);
        (text, model)
    })
}
