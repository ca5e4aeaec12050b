//! The failure modes of a sheet as a spec.

use faultweave_syntax::literal::spell_duration;
use indexmap::IndexMap;

use super::Field;
use super::modes::{Contents, Mode};
use crate::weave::{self, Names};

/// How many words of its item and of its mode make the name of a fault.
const NAME_WORDS: usize = 4;

pub fn spec(contents: &Contents, warnings: &mut Vec<String>) -> String {
    let mut names = Names::default();
    let mut seen = std::collections::HashSet::new();
    let mut ids = Vec::new();
    for (number, mode) in (1..).zip(&contents.modes) {
        let id = mode.text(Field::Id).unwrap_or(format!("F{number}"));
        let id = if id.starts_with(|it: char| it.is_ascii_digit())
            && id.parse::<u64>().is_ok()
            && mode.text(Field::Fault).is_none()
        {
            format!("F{id}")
        } else {
            id
        };
        ids.push(names.fresh(&id));
        if !seen.insert(id.clone()) {
            warnings.push(format!("the id {id:?} comes again, and is called {} there", ids[ids.len() - 1]));
        }
    }
    let (mut faults, mut declarations) = (IndexMap::new(), String::new());
    let mut tables = IndexMap::<_, String>::new();
    for (id, mode) in ids.iter().zip(&contents.modes) {
        let title = weave::string(&mode.text(Field::Mode).unwrap_or_default());
        let stated = mode.text(Field::Fault);
        let fault = faults.entry(stated.clone().ok_or(id)).or_insert_with(|| {
            let name = names.fresh(&stated.unwrap_or_else(|| fault_name(mode)));
            declarations += &format!("fault {name} {title} permanent\n");
            name
        });
        let mission = mode.figures.get(&Field::Mission).map(|hours| (hours * 3.6e6).round() as i64);
        *tables.entry((mode.text(Field::Table), mission)).or_default() +=
            &format!("failure {id} {title} {{\nfault: {fault}\n{}}}\n", fields(mode));
    }
    let mut text: String = contents.remarks.iter().map(|remark| weave::comment(remark)).collect();
    text += &format!("\n{declarations}");
    for ((name, mission), rows) in tables {
        let mission = mission.map_or(String::new(), |ms| format!("mission {}", spell_duration(ms)));
        text += &format!(
            "\nfailures {} {mission} {{\n{rows}}}\n",
            names.fresh(name.as_deref().unwrap_or("Worksheet"))
        );
    }
    text
}

fn fault_name(mode: &Mode) -> String {
    let texts = [Field::Item, Field::Mode].map(|field| mode.text(field).unwrap_or_default().to_lowercase());
    let words = texts.iter().flat_map(|text| {
        text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).take(NAME_WORDS)
    });
    Vec::from_iter(words).join("_")
}

fn fields(mode: &Mode) -> String {
    let figure = |field| mode.figures.get(&field).map(|&value| weave::real(value));
    let text = |field| mode.text(field).map(|text| weave::string(&text));
    let fields = [
        ("item", text(Field::Item)),
        ("cause", text(Field::Cause)),
        ("effect", text(Field::Effect)),
        ("severity", mode.severity.map(String::from)),
        ("rate", figure(Field::Rate).map(|rate| format!("{rate}/h"))),
        ("ratio", figure(Field::Ratio)),
        ("loss", figure(Field::Loss)),
        (
            "cost",
            figure(Field::Cost)
                .map(|least| figure(Field::CostMax).map_or(least.clone(), |most| format!("{least}..{most}"))),
        ),
        ("note", text(Field::Note)),
    ];
    fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}
