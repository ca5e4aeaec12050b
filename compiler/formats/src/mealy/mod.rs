//! Mealy machines in Graphviz's `.dot`, as the tools that learn automata write them.

mod dot;
mod label;

use dot::{Attributes, Digraph, Edge};
use indexmap::{IndexMap, IndexSet};

use crate::limits::{MAX_TRANSITIONS, Room};
use crate::text::decode;
use crate::weave::{Names, formatted, join, string};
use crate::{Error, Imported};

const NEEDS_LABEL: &str =
    "needs a label `input/output`, or `input / output` if either has a slash of its own";

/// Where an input leads, what it gives, and the line that says so.
struct Transition<'a> {
    to: &'a str,
    output: String,
    line: usize,
}

/// For each state, the transition of each input.
type States<'a> = IndexMap<&'a str, IndexMap<String, Transition<'a>>>;

/// Converts a Mealy machine whose edges are labelled `input/output`. `start` names its initial state.
pub fn from_dot(bytes: &[u8], start: Option<&str>) -> Result<Imported, Error> {
    let graph = dot::parse(&decode(bytes)?)?;
    let markers = markers(&graph);
    let (pointers, edges): (Vec<_>, Vec<_>) = graph.edges.iter().partition(|it| markers.contains(&*it.from));
    let names = graph.nodes.keys().map(|name| &**name).filter(|name| !markers.contains(name));
    let mut states = States::from_iter(names.map(|name| (name, IndexMap::new())));
    let (mut transitions, mut text) = (Room::of(MAX_TRANSITIONS, "transitions"), Room::of_text());
    for edge in &edges {
        let Edge { from, to, line, attributes } = edge;
        let error = |problem: &str| Error(format!("line {line}: the edge {from} -> {to} {problem}"));
        if has(attributes, "dir", &["back", "both"]) {
            return Err(error("is drawn with `dir`, so its direction is unclear"));
        }
        let pairs = attributes.get("label").and_then(label::pairs).filter(|_| states.contains_key(&**to));
        for (input, output) in pairs.ok_or_else(|| error(NEEDS_LABEL))? {
            let room = transitions.take(1).and(text.take(input.len() + output.len() + to.len()));
            room.map_err(|cause| cause.at(format_args!("line {line}")))?;
            let new = || Transition { to, output: output.clone(), line: *line };
            let known = states[&**from].entry(input.clone()).or_insert_with(new);
            if (known.to, &known.output) != (to, &output) {
                return Err(Error(format!(
                    "lines {} and {line}: state {from} has two transitions for `{input}`, but a Mealy machine must be deterministic",
                    known.line
                )));
            }
        }
    }
    check_slashes(&edges, &states)?;
    let first = &*edges.first().ok_or_else(|| Error::of("the digraph has no transitions"))?.from;
    let mut marked = IndexSet::<&str>::from_iter(pointers.iter().map(|edge| &*edge.to));
    if let Some(start) = start {
        let missing = || Error(format!("--start: there is no state `{start}`"));
        marked = IndexSet::from([*states.get_key_value(start).ok_or_else(missing)?.0]);
    } else if marked.is_empty() {
        marked.extend(states.keys().filter(|&&name| has(&graph.nodes[name], "color", &["red"])));
    }
    let unclear = |why| {
        Error(format!(
            "the initial state is unclear ({why}); name it with --start STATE, or draw one edge from `__start0` to it"
        ))
    };
    let mut warnings = Vec::new();
    let initial = match Vec::from_iter(marked)[..] {
        [only] if states.contains_key(only) => only,
        // A machine that was learnt has no state out of its start's reach, and learners give the start the number 0.
        [] => match out_of_reach(&states, first) {
            Some(other) => {
                return Err(unclear(format!("none is marked, and {first} does not lead to {other}")));
            }
            None if !["0", "s0", "q0"].contains(&first)
                && edges.iter().any(|it| *it.to == *first && it.from != it.to) =>
            {
                return Err(unclear(format!(
                    "none is marked, and {first} is not the only state that leads to all"
                )));
            }
            None => {
                warnings
                    .push(format!("no state is marked as initial, so {first}, the first edge's source, is; --start names another"));
                first
            }
        },
        ref several => return Err(unclear(several.join(", "))),
    };
    write(&graph, &states, initial, warnings)
}

/// Where other labels are cut at a bare slash, `a/b / c` may be the input `a` as well as the input `a/b`.
fn check_slashes(edges: &[&Edge], states: &States<'_>) -> Result<(), Error> {
    let mut labels = edges.iter().filter_map(|edge| edge.attributes.get("label"));
    let has_bare = labels.any(|label| !label.is_html && !label.text.contains(" /"));
    let inputs = IndexSet::<&str>::from_iter(states.values().flatten().map(|(input, _)| input.as_str()));
    for (input, Transition { line, .. }) in states.values().flatten().filter(|_| has_bare) {
        if let Some((shorter, _)) = input.split_once('/').filter(|(it, _)| inputs.contains(it)) {
            return Err(Error(format!(
                "line {line}: the input could be `{shorter}` or `{input}`; write ` / ` between the input and the output of every label"
            )));
        }
    }
    Ok(())
}

fn has(attributes: &Attributes, key: &str, values: &[&str]) -> bool {
    attributes.get(key).is_some_and(|it| values.contains(&&*it.text))
}

/// The nodes that are there only to point at the initial state.
fn markers(graph: &Digraph) -> IndexSet<&str> {
    let is_labelled =
        |edge: &&Edge| edge.attributes.get("label").is_some_and(|it| !it.text.trim().is_empty());
    let sources = graph.edges.iter().filter(is_labelled).map(|edge| &edge.from);
    let states = IndexSet::<_>::from_iter(sources.chain(graph.edges.iter().map(|edge| &edge.to)));
    let is_hidden = |it| has(it, "shape", &["none", "point", "plaintext"]) || has(it, "style", &["invis"]);
    let markers = graph.nodes.iter().filter(|&(name, attributes)| {
        name.starts_with("__start") || is_hidden(attributes) && !states.contains(name)
    });
    markers.map(|(name, _)| &**name).collect()
}

/// A state that has transitions, and that no inputs lead to from `start`.
fn out_of_reach<'a>(states: &States<'a>, start: &'a str) -> Option<&'a str> {
    let (mut reached, mut next) = (IndexSet::<&str>::from([start]), 0);
    while let Some(&state) = reached.get_index(next) {
        reached.extend(states[state].values().map(|it| it.to));
        next += 1;
    }
    states.iter().find(|(state, row)| !row.is_empty() && !reached.contains(*state)).map(|(state, _)| *state)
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
        let label = graph.nodes[state].get("label").map(|label| &*label.text);
        let title =
            label.filter(|label| !label.is_empty() && !state.ends_with(label) && *label != "\\N").map(string);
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
