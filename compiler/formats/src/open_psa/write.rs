//! Trees as an Open-PSA model, in the plainest form: one connective to a gate, and no input twice.

use std::collections::HashSet;
use std::fmt::Write;

use faultweave_fta::{Forest, Gate, Kind, Law, NodeId};
use quick_xml::escape::escape;

use crate::Error;
use crate::trees::{Homes, some_names};
use crate::weave::{Names, one_line, real};

/// The XML of `forest`, and warnings about what is missing from it. Common causes become events of their own.
pub fn write(forest: &Forest) -> Result<(String, Vec<String>), Error> {
    let mut forest = forest.ungrouped().into_owned();
    if !forest.dependencies.is_empty() || !forest.restrictions.is_empty() {
        return Err(Error::of("Open-PSA cannot say that one failure brings about or rules out another"));
    }
    for id in forest.cone(forest.tops.iter().map(|it| it.node)) {
        plain(&mut forest, id)?;
    }
    let (homes, mut names) = (Homes::new(&mut forest), Names::default());
    let names = homes.names(&forest, |wanted| names.unique(&identifier(wanted)));
    let (mut xml, mut data, mut blank) = (String::new(), String::new(), Vec::new());
    for members in &homes.members {
        let _ = writeln!(xml, "  <define-fault-tree name=\"{}\">", names[members[0].index()]);
        for &id in members {
            let (node, name) = (&forest.nodes[id], &names[id.index()]);
            let (text, body) = match &node.kind {
                Kind::Gate(gate, inputs) => (&mut xml, formula(&forest, &names, *gate, inputs)),
                Kind::Constant(value) => (&mut data, format!("      <constant value=\"{value}\"/>\n")),
                Kind::Event { law, .. } => {
                    (&mut data, expression(law).map(|it| format!("      {it}\n")).unwrap_or_default())
                }
            };
            blank.extend(body.is_empty().then_some(&node.name[..]));
            let renamed = Some(&node.name).filter(|it| *it != name);
            let label = one_line(
                &node
                    .title
                    .as_ref()
                    .or(renamed)
                    .map_or(String::new(), |it| it.replace(['\u{fffe}', '\u{ffff}'], "")),
            );
            let label =
                if label.is_empty() { label } else { format!("      <label>{}</label>\n", escape(label)) };
            let tag = tag(&node.kind);
            let _ = write!(text, "    <define-{tag} name=\"{name}\">\n{label}{body}    </define-{tag}>\n");
        }
        xml += "  </define-fault-tree>\n";
    }
    let xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opsa-mef>\n{xml}  <model-data>\n{data}  </model-data>\n</opsa-mef>\n"
    );
    Ok((
        xml,
        Vec::from_iter(
            (!blank.is_empty()).then(|| format!("no figure is written for {}", some_names(&blank))),
        ),
    ))
}

/// Rewrites a gate into one that every reader takes.
fn plain(forest: &mut Forest, id: NodeId) -> Result<(), Error> {
    let Kind::Gate(gate, mut inputs) = forest.nodes[id].kind.clone() else { return Ok(()) };
    let gate = match gate {
        Gate::AtLeast(1) => Gate::Or,
        Gate::AtLeast(needed) if needed == inputs.len() => Gate::And,
        Gate::And | Gate::Or | Gate::Not | Gate::Xor | Gate::AtLeast(_) => gate,
        Gate::Latched if forest.is_lasting(inputs[0]) => Gate::Or,
        _ => {
            let gate = forest.describe(id);
            return Err(Error(format!("{gate} depends on order or time, which Open-PSA cannot say")));
        }
    };
    let mut seen = HashSet::new();
    for input in inputs.iter_mut().filter(|it| !seen.insert(**it)) {
        *input = forest.formula(Gate::Or, vec![*input]);
    }
    forest.nodes[id].kind = Kind::Gate(gate, inputs);
    Ok(())
}

fn tag(kind: &Kind) -> &'static str {
    match kind {
        Kind::Gate(..) => "gate",
        Kind::Event { .. } => "basic-event",
        Kind::Constant(_) => "house-event",
    }
}

fn formula(forest: &Forest, names: &[String], gate: Gate, inputs: &[NodeId]) -> String {
    let reference =
        |id: &NodeId| format!("<{} name=\"{}\"/>\n", tag(&forest.nodes[*id].kind), names[id.index()]);
    let (connective, attribute) = match (gate, inputs) {
        (Gate::Not, _) => ("not", String::new()),
        (_, [only]) => return format!("      {}", reference(only)),
        (Gate::AtLeast(needed), _) => ("atleast", format!(" min=\"{needed}\"")),
        (Gate::And, _) => ("and", String::new()),
        (Gate::Xor, _) => ("xor", String::new()),
        _ => ("or", String::new()),
    };
    let inputs: String = inputs.iter().map(|it| format!("        {}", reference(it))).collect();
    format!("      <{connective}{attribute}>\n{inputs}      </{connective}>\n")
}

fn expression(law: &Law) -> Option<String> {
    let floats = |values: &[f64]| {
        values.iter().map(|&it| format!("<float value=\"{}\"/>", real(it))).collect::<String>()
    };
    Some(match *law {
        Law::Unknown(_) => return None,
        Law::Probability(it) | Law::Initial(it) | Law::AtEnd(it) => floats(&[it]),
        Law::Rate(rate) | Law::Tested { rate: rate @ 0.0, .. } => {
            format!("<exponential>{}<system-mission-time/></exponential>", floats(&[rate]))
        }
        Law::Tested { rate, first, interval } => {
            format!(
                "<periodic-test>{}<system-mission-time/></periodic-test>",
                floats(&[rate, interval, first])
            )
        }
    })
}

/// The nearest name that the format allows: it has no `.`, and a `-` only between other characters.
fn identifier(name: &str) -> String {
    // The letters of Latin-1, Greek and Russian are names in every edition of XML.
    let is_letter =
        |it: char| it.is_alphabetic() && matches!(it, 'A'..='z' | 'À'..='ÿ' | 'Α'..='ω' | 'А'..='я');
    let word = |word: &str| word.replace(|it: char| !is_letter(it) && !it.is_ascii_digit(), "_");
    let name = if name.split('-').any(str::is_empty) {
        word(name)
    } else {
        Vec::from_iter(name.split('-').map(word)).join("-")
    };
    if name.starts_with(|it: char| !it.is_ascii_digit()) { name } else { format!("_{name}") }
}
