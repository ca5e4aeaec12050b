//! GraphWalker's `.json` models.
//!
//! All models become one machine. An edge's name is an input that can happen only where the edge can be
//! taken, and arriving at a vertex sends its name. Vertices that share a state are one state. Where they differ, a
//! variable says which was visited, and an edge out of another visits that one first.

mod data;
mod file;
mod graph;
mod script;
mod unset;

use std::collections::HashMap;

use data::Data;
use faultweave_diagnostics::wording::counted;
use file::Model;
use graph::{Graph, Link, Part};
use indexmap::{IndexMap, IndexSet};
use script::{Assignment, Expr};

use crate::limits::{MAX_ELEMENTS, Room};
use crate::weave::{Names, comment, formatted, join, string, unwritten};
use crate::{Error, Imported};

/// Converts the files of one system, each given with its name. `start` names the element at which tests begin.
pub fn from_json(files: &[(String, Vec<u8>)], start: Option<&str>) -> Result<Imported, Error> {
    let (mut models, mut values) = (Vec::new(), Room::of(MAX_ELEMENTS, "values"));
    for (at, (name, bytes)) in files.iter().enumerate() {
        let place = |error: Error| if at > 0 { error.at(name) } else { error };
        models.extend(file::read(bytes, &mut values).map_err(place)?);
    }
    let mut warnings = Vec::new();
    let graph = Graph::new(&models, start, &mut warnings)?;
    let mut writer = Writer::new(&models, &graph, warnings)?;
    let text = formatted(&writer.spec())?;
    let vertices = graph.places.iter().flatten().count();
    let mut summary = format!("{vertices} vertices and {}", counted(graph.links.len(), "edge"));
    if !writer.unwritten.is_empty() {
        summary += &format!(
            "\n  `check` refuses the spec until each TODO in it is written: {} not understood",
            counted(writer.unwritten.len(), "script")
        );
    }
    let marks = writer.unwritten.iter().map(|it| format!("{it} is not understood, and is marked TODO"));
    Ok(Imported { text, summary, warnings: writer.warnings.iter().cloned().chain(marks).collect() })
}

/// The full name of a variable: each model has its own, and all share those of `global`.
fn scope(model: usize) -> impl Fn(&str) -> String {
    move |name| if name.starts_with("global.") { name.into() } else { format!("{model}.{name}") }
}

struct Writer<'a> {
    models: &'a [Model],
    graph: &'a Graph<'a>,
    names: Names,
    /// For each link, its input; and for each place, its state.
    inputs: Vec<String>,
    states: Vec<String>,
    vertices: IndexMap<&'a str, String>,
    requirements: IndexMap<&'a str, String>,
    data: Data,
    variables: String,
    /// The variable that says which vertex of a mixed place was visited, if there is such a place.
    visited: Option<String>,
    /// The guards and actions that are not understood.
    unwritten: IndexSet<String>,
    warnings: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(models: &'a [Model], graph: &'a Graph<'a>, mut warnings: Vec<String>) -> Result<Self, Error> {
        let mut names = Names::default();
        ["Model", "Vertex", "Text", "vertex", "begun"].iter().for_each(|name| drop(names.fresh(name)));
        let inputs = inputs(graph, &mut names, &mut warnings);
        let parts = || graph.places.iter().flatten().chain(graph.links.iter().map(|link| &link.edge));

        let actions = |model, actions: &[String]| {
            Vec::from_iter(actions.iter().filter_map(|text| script::action(text, &scope(model))).flatten())
        };
        let before = models.iter().enumerate().flat_map(|(at, model)| actions(at, &model.actions));
        let all = Vec::from_iter(before.chain(parts().flat_map(|&(at, part)| actions(at, &part.actions))));
        let guards = Vec::from_iter(parts().filter_map(|&(at, part)| script::guard(&part.guard, &scope(at))));
        let (all, guards): (Vec<&Assignment>, Vec<&Expr>) = (all.iter().collect(), guards.iter().collect());
        let mut data = Data::new(&all, &guards, &mut names)?;
        let (mut marks, mut left) = (String::new(), IndexSet::new());
        for (at, model) in models.iter().enumerate() {
            for text in &model.actions {
                let action = script::action(text, &scope(at));
                if action.and_then(|action| action.iter().try_for_each(|it| data.initialise(it))).is_none() {
                    left.insert(format!("the action `{text}` of model {}", model.name));
                    marks += &comment(
                        "Put the initial values that this action gives in the place of this variable.",
                    );
                    marks += &format!("var {}: bool = {}\n", names.fresh("setup"), unwritten(text));
                }
            }
        }
        let unset =
            unset::read_first(graph, data.without_initial_value().filter(|_| marks.is_empty()).collect());
        left.extend(
            unset
                .iter()
                .map(|full| format!("the initial value of `{}`, which no action gives,", data.name(full))),
        );
        let mut variables = data.declarations(&all, &guards, &unset, &mut warnings) + &marks;
        let mixed = (0..graph.places.len()).filter(|&place| graph.is_mixed(place));
        let visited = mixed.map(|place| graph.places[place].len() - 1).max().map(|last| {
            let name = names.fresh("visited");
            variables += &comment("Which of the vertices that share a state was visited.");
            variables += &format!("var {name}: 0..{last} = {}\n", graph.initial_vertex.min(last));
            name
        });
        for model in models.iter().filter(|model| !model.predefined_path_edge_ids.is_empty()) {
            let path = model.predefined_path_edge_ids.join(", ");
            let warning = format!("the predefined path of model {} is not carried over: {path}", model.name);
            variables += &comment(&warning);
            warnings.push(warning);
        }

        let state = |place: &Vec<Part<'_>>| {
            let wanted = place.iter().flat_map(|(_, it)| [&it.name, &it.shared_state, &it.id]);
            names.fresh(wanted.map(String::as_str).find(|name| !name.is_empty()).unwrap_or("Start"))
        };
        let states = graph.places.iter().map(state).collect();
        let (mut vertices, mut values, mut requirements) =
            (IndexMap::new(), Names::default(), IndexMap::new());
        for (_, vertex) in graph.places.iter().flatten().filter(|(_, vertex)| !vertex.name.is_empty()) {
            vertices.entry(vertex.name.as_str()).or_insert_with(|| values.fresh(&vertex.name));
        }
        for (_, part) in parts() {
            for requirement in part.requirements.iter().filter(|it| !it.trim().is_empty()) {
                requirements.entry(requirement.as_str()).or_insert_with(|| names.fresh(requirement));
            }
            for (field, value) in [("weight", &part.weight), ("dependency", &part.dependency)] {
                if !value.is_null() && value.as_f64() != Some(0.0) {
                    warnings.push(format!("the {field} of {} is not carried over", part.shown()));
                }
            }
        }
        Ok(Writer {
            models,
            graph,
            names,
            inputs,
            states,
            vertices,
            requirements,
            data,
            variables,
            visited,
            unwritten: left,
            warnings,
        })
    }

    fn spec(&mut self) -> String {
        let (graph, mut text) = (self.graph, String::new());
        for generator in IndexSet::<&String>::from_iter(self.models.iter().map(|model| &model.generator)) {
            if !generator.is_empty() {
                text += &comment(&format!("`--cover` takes the place of the generator {generator}"));
            }
        }
        text += "\n";
        text += &self.data.enumeration().unwrap_or_default();
        if !self.vertices.is_empty() {
            let values = Vec::from_iter(self.vertices.values().cloned()).join(", ");
            text += &format!("enum Vertex {{ {values} }}\n\noutput vertex(name: Vertex)\n");
        }
        // The other edges out of the start edge's source wait until that has been taken.
        let others = graph.links.iter().filter(|link| link.from == graph.initial).count() > 1;
        let first = graph.first.filter(|_| others);
        let (mut allowed, mut bodies) =
            (IndexMap::<String, Vec<String>>::new(), vec![String::new(); self.states.len()]);
        let entered = IndexSet::<_>::from_iter(graph.links.iter().map(|link| (link.to, link.target)));
        for (at, link) in graph.links.iter().enumerate() {
            let guard = self.guard(link);
            let transition =
                self.transition(at, link, first == Some(at), entered.contains(&(link.from, link.source)));
            let waits = first.is_some_and(|first| first != at) && link.from == graph.initial;
            let terms = [
                Some(format!("Model is {}", self.states[link.from])),
                waits.then(|| "Model.begun".into()),
                guard,
            ];
            let terms = Vec::from_iter(terms.into_iter().flatten());
            allowed.entry(self.inputs[at].clone()).or_default().push(join(&terms, "&&"));
            bodies[link.from] += &transition;
        }
        for (input, places) in allowed {
            text += &format!("input {input} while {}\n", join(&places, "||"));
        }
        text += "\n";
        for (title, name) in &self.requirements {
            text += &format!("requirement {name} {}\n", string(title));
        }
        text += &format!("\nmachine Model {{\n{}", self.variables);
        text += if first.is_some() { "var begun: bool = false\n\n" } else { "\n" };
        for (at, (place, body)) in graph.places.iter().zip(bodies).enumerate() {
            let entry = match self.visited_at(at) {
                Some(visited) => {
                    let visits = (0..place.len()).map(|number| (number, self.visit(&place[number..=number])));
                    let visits = visits.filter(|(_, visit)| !visit.is_empty());
                    visits
                        .map(|(number, visit)| format!("if {visited} == {number} {{\n{visit}}}\n"))
                        .collect()
                }
                None => self.visit(place),
            };
            text += &String::from_iter(place.iter().map(|&vertex| description(vertex)));
            text += if at == graph.initial { "initial " } else { "" };
            text += if body.is_empty() { "final " } else { "" };
            let entry = if entry.is_empty() { entry } else { format!("entry {{ {entry} }}\n") };
            text += &format!("state {} {{\n{entry}{body}}}\n", self.states[at]);
        }
        text + "}\n"
    }

    /// The variable that says which vertex of `place` was visited, if that matters.
    fn visited_at(&self, place: usize) -> Option<String> {
        self.visited.clone().filter(|_| self.graph.is_mixed(place))
    }

    /// What arriving at these vertices does.
    fn visit(&mut self, vertices: &[Part<'_>]) -> String {
        let actions = String::from_iter(vertices.iter().map(|&vertex| self.statements(vertex)));
        let names =
            IndexSet::<&String>::from_iter(vertices.iter().filter_map(|it| self.vertices.get(&*it.1.name)));
        actions + &String::from_iter(names.iter().map(|name| format!("send vertex(Vertex.{name})\n")))
    }

    /// The guard of a link, as the input's `while` has it.
    fn guard(&mut self, link: &Link<'a>) -> Option<String> {
        let (model, edge) = Some(link.edge).filter(|it| !it.1.guard.trim().is_empty())?;
        let condition = script::guard(&edge.guard, &scope(model)).and_then(|guard| {
            let here = self.data.condition(&guard, "Model.")?;
            let Some(visited) = self.visited_at(link.from) else { return Some(here) };
            // From another vertex of the place, the guard is read after the actions of its own.
            let actions = self.graph.places[link.from][link.source].1.actions.iter();
            let actions =
                actions.map(|text| script::action(text, &scope(model))).collect::<Option<Vec<_>>>()?;
            let (source, there) =
                (link.source, self.data.condition(&guard.before(&actions.concat())?, "Model.")?);
            Some(match here == there {
                true => here,
                false => format!(
                    "(Model.{visited} == {source} && {here} || Model.{visited} != {source} && {there})"
                ),
            })
        });
        Some(condition.unwrap_or_else(|| {
            self.unwritten.insert(format!("the guard `{}` of {}", edge.guard, edge.shown()));
            unwritten(&edge.guard)
        }))
    }

    /// The transition of a link. `is_entered` says whether some edge leads to its source.
    fn transition(&mut self, at: usize, link: &Link<'a>, begins: bool, is_entered: bool) -> String {
        let (edge, mut text) = (link.edge.1, description(link.edge));
        let [source, target] = [(link.from, link.source), (link.to, link.target)]
            .map(|(place, vertex)| self.graph.places[place].get(vertex).copied());
        if !edge.id.is_empty() {
            text += &format!("{}: ", self.names.fresh(&edge.id));
        }
        text += &format!("on {} -> {}", self.inputs[at], self.states[link.to]);
        let mut body = String::new();
        if let Some(visited) = self.visited_at(link.from) {
            let visit = self.visit(source.as_slice());
            if !visit.is_empty() {
                body += &format!("\nif {visited} != {} {{\n{visit}}}\n", link.source);
            }
        }
        body += &self.statements(link.edge);
        body += if begins { "begun = true\n" } else { "" };
        if let Some(visited) = self.visited_at(link.to) {
            body += &format!("{visited} = {}\n", link.target);
        }
        if !body.is_empty() {
            text += &format!(" {{ {body} }}");
        }
        // A vertex that no edge leads to, such as the start, is visited before each edge out of it.
        let vertices = source.filter(|_| !is_entered).into_iter().chain(target);
        let parts = [edge].into_iter().chain(vertices.map(|vertex| vertex.1));
        let traced = parts.flat_map(|part| &part.requirements).filter_map(|it| self.requirements.get(&**it));
        let traced = Vec::from_iter(IndexSet::<String>::from_iter(traced.cloned()));
        if !traced.is_empty() {
            text += &format!(" traces {}", traced.join(", "));
        }
        text + "\n"
    }

    fn statements(&mut self, (model, part): Part<'_>) -> String {
        let mut text = String::new();
        for action in &part.actions {
            let line = |assignment: &Assignment| Some(self.data.statement(assignment)? + "\n");
            let lines = script::action(action, &scope(model)).and_then(|it| it.iter().map(line).collect());
            text += &lines.unwrap_or_else(|| {
                self.unwritten.insert(format!("the action `{action}` of {}", part.shown()));
                format!("\n{}\n", unwritten(action))
            });
        }
        text
    }
}

fn description((_, part): Part<'_>) -> String {
    part.properties["description"]
        .as_str()
        .filter(|it| !it.trim().is_empty())
        .map(comment)
        .unwrap_or_default()
}

/// The input of each link. Edges of one name share one, unless they leave the same place.
fn inputs(graph: &Graph<'_>, names: &mut Names, warnings: &mut Vec<String>) -> Vec<String> {
    let (mut by_name, mut used, mut renamed) = (HashMap::new(), HashMap::new(), Vec::new());
    let wanted = |link: &Link<'_>| {
        if link.edge.1.name.is_empty() { link.edge.1.id.clone() } else { link.edge.1.name.clone() }
    };
    // Every name of the file is taken before any is made up.
    for link in &graph.links {
        by_name.entry((wanted(link), 0)).or_insert_with(|| names.fresh(&wanted(link)));
    }
    let input = |link: &Link<'_>| {
        let earlier = *used.entry((link.from, wanted(link))).and_modify(|it| *it += 1).or_insert(0);
        let input =
            by_name.entry((wanted(link), earlier)).or_insert_with(|| names.fresh(&wanted(link))).clone();
        if input.trim_matches('`') != wanted(link) {
            renamed.push(format!("{} is the input {input}", link.edge.1.shown()));
        }
        input
    };
    let inputs = graph.links.iter().map(input).collect();
    if !renamed.is_empty() {
        warnings.push(format!("each edge out of a vertex needs an input of its own: {}", renamed.join("; ")));
    }
    inputs
}
