//! Mealy machines in Graphviz's `.dot`, as the tools that learn automata write them.

mod dot;

use dot::{Digraph, Edge, Text};
use indexmap::{IndexMap, IndexSet};

use crate::weave::{Names, formatted, join, string};
use crate::{Error, Imported, utf8};

/// Where an input leads, what it gives, and the line that says so.
struct Transition<'a> {
    to: &'a str,
    output: String,
    line: usize,
}

/// For each state, the transition of each input.
type States<'a> = IndexMap<&'a str, IndexMap<String, Transition<'a>>>;

/// Converts a Mealy machine whose edges are labelled `input/output`.
pub fn from_dot(bytes: &[u8]) -> Result<Imported, Error> {
    let graph = dot::parse(utf8(bytes)?)?;
    let (markers, edges): (Vec<_>, Vec<_>) = graph.edges.iter().partition(|it| is_marker(&graph, &it.from));
    let names = graph.nodes.keys().filter(|name| !is_marker(&graph, name));
    let mut states = States::from_iter(names.map(|name| (name.as_str(), IndexMap::new())));
    for edge in &edges {
        let Edge { from, to, line, .. } = edge;
        let pairs = edge.attributes.get("label").and_then(pairs).filter(|_| states.contains_key(to.as_str()));
        let unlabelled =
            || Error(format!("line {line}: the edge {from} -> {to} needs a label `input/output`"));
        for (input, output) in pairs.ok_or_else(unlabelled)? {
            let new = || Transition { to, output: output.clone(), line: *line };
            let known = states[from.as_str()].entry(input.clone()).or_insert_with(new);
            if (known.to, &known.output) != (to, &output) {
                return Err(Error(format!(
                    "lines {} and {line}: state {from} has two transitions for `{input}`, but a Mealy machine must be deterministic",
                    known.line
                )));
            }
        }
    }
    let first = edges.first().ok_or_else(|| Error::of("the digraph has no transitions"))?;
    let is_red = |name: &&str| graph.nodes[*name].get("color").is_some_and(|color| color.text == "red");
    let mut marked = IndexSet::<&str>::from_iter(markers.iter().map(|edge| edge.to.as_str()));
    if marked.is_empty() {
        marked.extend(states.keys().copied().filter(is_red));
    }
    let mut warnings = Vec::new();
    let initial = match Vec::from_iter(marked)[..] {
        [only] if states.contains_key(only) => only,
        [] => {
            warnings.push(format!(
                "no state is marked as initial, so {}, the first edge's source, is",
                first.from
            ));
            &first.from
        }
        ref several => {
            let several = several.join(", ");
            return Err(Error(format!(
                "the initial state is unclear ({several}); draw one edge from `__start0` to it"
            )));
        }
    };
    write(&graph, &states, initial, warnings)
}

/// Whether a node is there only to point at the initial state.
fn is_marker(graph: &Digraph, name: &str) -> bool {
    let has =
        |key: &str, values: &[&str]| graph.nodes[name].get(key).is_some_and(|it| values.contains(&&*it.text));
    let is_hidden = has("shape", &["none", "point", "plaintext"]) || has("style", &["invis"]);
    let is_plain =
        |edge: &Edge| edge.to != name && (edge.from != name || !edge.attributes.contains_key("label"));
    name.starts_with("__start") || is_hidden && graph.edges.iter().all(is_plain)
}

/// The inputs of a label, each with its output.
fn pairs(label: &Text) -> Option<Vec<(String, String)>> {
    let pair = |(input, output): (&str, &str)| {
        Some((input.trim().to_owned(), output.trim().to_owned())).filter(|(input, _)| !input.is_empty())
    };
    if !label.is_html {
        // Several transitions may share an edge, one to a line.
        let lines = label.text.split("\\n").filter(|line| !line.trim().is_empty());
        let each = lines.map(|line| pair(line.split_once('/')?)).collect::<Option<Vec<_>>>();
        return each
            .filter(|each| !each.is_empty())
            .or_else(|| Some(vec![pair(label.text.split_once('/')?)?]));
    }
    // The text before and after the first line break, without tags.
    let (mut parts, mut pieces) = (vec![String::new()], label.text.split('<'));
    parts[0] += pieces.next()?;
    for piece in pieces {
        let (tag, text) = piece.split_once('>')?;
        if parts.len() == 1 && tag.to_lowercase().starts_with("br") {
            parts.push(String::new());
        }
        *parts.last_mut()? += text;
    }
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    let decode =
        |text: &str| entities.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    let (inputs, output) =
        if let [inputs, output] = &parts[..] { (&**inputs, &**output) } else { parts[0].split_once('/')? };
    inputs.split(" | ").map(|input| pair((&decode(input), &decode(output)))).collect()
}

/// A name for each of `symbols`, with a warning for those that cannot stay as they are.
fn spell<'a>(
    symbols: impl Iterator<Item = &'a str>,
    mut names: Names,
    warnings: &mut Vec<String>,
) -> IndexMap<&'a str, String> {
    let spelt = |symbol| {
        let name = names.fresh(symbol);
        if name.trim_matches('`') != symbol {
            warnings.push(format!("{symbol:?} is spelt {name}"));
        }
        (symbol, name)
    };
    IndexSet::<&str>::from_iter(symbols).into_iter().map(spelt).collect()
}

fn write(
    graph: &Digraph,
    states: &States<'_>,
    initial: &str,
    mut warnings: Vec<String>,
) -> Result<Imported, Error> {
    let transitions = || states.values().flatten();
    let inputs = spell(transitions().map(|(input, _)| input.as_str()), Names::default(), &mut warnings);
    let said = transitions().map(|(_, it)| it.output.as_str()).filter(|output| !output.is_empty());
    let outputs = spell(said, Names::default(), &mut warnings);
    let mut taken = Names::default();
    ["In", "Out", "stimulus", "response", "symbol", "Mealy"].iter().for_each(|name| drop(taken.fresh(name)));
    let names = spell(states.keys().copied(), taken, &mut warnings);
    let list = |names: &IndexMap<&str, String>| Vec::from_iter(names.values().cloned()).join(", ");

    let mut text = format!("enum In {{ {} }}\n", list(&inputs));
    if !outputs.is_empty() {
        text += &format!("enum Out {{ {} }}\n\noutput response(symbol: Out)", list(&outputs));
    }
    text += "\ninput stimulus(symbol: In)";
    // What the file leaves open is not tested.
    let gaps =
        Vec::from_iter(states.iter().filter(|(_, row)| row.len() < inputs.len()).map(|(state, row)| {
            let allowed =
                Vec::from_iter(row.keys().map(|input| format!("symbol == In.{}", inputs[input.as_str()])));
            format!(
                "(Mealy is {} => {})",
                names[state],
                if row.is_empty() { "false".into() } else { join(&allowed, "||") }
            )
        }));
    if !gaps.is_empty() {
        text += &format!(" while {}", join(&gaps, "&&"));
    }
    text += "\n\nmachine Mealy {\n";
    for (&state, row) in states {
        let label = graph.nodes[state].get("label").map(|label| label.text.as_str());
        let title = label.filter(|label| !label.is_empty() && !state.ends_with(label)).map(string);
        let kind = [(state == initial, "initial "), (row.is_empty(), "final ")]
            .map(|(is, word)| if is { word } else { "" });
        text += &format!("{}state {} {} {{\n", kind.concat(), names[state], title.unwrap_or_default());
        for (input, Transition { to, output, .. }) in row {
            let body =
                outputs.get(output.as_str()).map(|output| format!(" {{ send response(Out.{output}) }}"));
            let (input, body) = (&inputs[input.as_str()], body.unwrap_or_default());
            text += &format!("on stimulus(symbol) if symbol == In.{input} -> {}{body}\n", names[to]);
        }
        text += "}\n";
    }
    let summary =
        format!("a Mealy machine of {} states and {} transitions", states.len(), transitions().count());
    Ok(Imported { text: formatted(&(text + "}\n"))?, summary, warnings })
}
