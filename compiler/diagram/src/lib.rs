//! Diagrams of a model and its runs.
//!
//! Drawing has two steps. The first decides what is said: a machine, a level of the system or a tree becomes a graph, and
//! a run becomes a chart. The second writes that in a [`Format`], and knows nothing of models. So all formats say
//! the same, and whatever a limit leaves out is named in the picture.

mod chart;
mod dot;
mod graph;
mod level;
mod machine;
mod mermaid;
mod run;
mod svg;
mod system;
mod text;
mod tree;

use std::collections::HashSet;

use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{MachineId, Span, TreeId, without_indices};

/// What a diagram of a model can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The machines, parts and signals of the top level, and what passes between them.
    System,
    /// The same for the inside of a part, by its position in the model. A component's first part stands for it.
    Part(usize),
    /// The states and transitions of a machine, or of a mitigation.
    Machine(MachineId),
    /// A fault tree.
    Tree(TreeId),
}

/// A way to write a diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One `<svg>` element with no script, id or outside reference, so that a page can hold any number.
    Svg,
    /// Graphviz's language.
    Dot,
    /// Mermaid's language.
    Mermaid,
}

/// An SVG with the way back to the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The `<svg>` element.
    pub svg: String,
    /// The place that an element stands for, by the number in its `data-link`.
    pub links: Vec<Span>,
}

/// All that is worth drawing: the system, the components, the machines and mitigations, then the trees.
///
/// What is declared once is there once, as its first instance. A machine with a single state is left out.
pub fn subjects(model: &Model) -> Vec<Subject> {
    let mut declarations = HashSet::new();
    let is_worthwhile = |subject: &Subject| match *subject {
        Subject::System => true,
        Subject::Machine(id) if model.machines[id].states.len() == 1 => false,
        _ => declarations.insert(subject.span(model)),
    };
    every_subject(model).filter(is_worthwhile).collect()
}

/// What has this name or path, whether or not it is among the [`subjects`]. With no indices, it is the first instance.
pub fn named(model: &Model, name: &str) -> Option<Subject> {
    let names = |subject: Subject| match subject {
        Subject::Part(at) => vec![model.parts[at].name.as_str(), &model.parts[at].component],
        _ => vec![subject.name(model)],
    };
    // A machine may have the name of the system.
    let find = |is_it: &dyn Fn(&str) -> bool| {
        let found = every_subject(model).filter(|&subject| names(subject).into_iter().any(is_it));
        found.min_by_key(|&subject| subject == Subject::System)
    };
    find(&|it| it == name).or_else(|| find(&|it| without_indices(it) == name))
}

fn every_subject(model: &Model) -> impl Iterator<Item = Subject> {
    let has_blocks =
        model.behaviour().next().is_some() || !model.parts.is_empty() || !model.signals.is_empty();
    let mitigations = model.mitigations.iter().filter_map(|mitigation| mitigation.machine);
    (has_blocks.then_some(Subject::System).into_iter())
        .chain((0..model.parts.len()).map(Subject::Part))
        .chain(model.behaviour().map(|(id, _)| id).chain(mitigations).map(Subject::Machine))
        .chain(model.trees.indices().map(Subject::Tree))
}

impl Subject {
    /// Its name in the spec, or `system`. That of a part is its component's.
    pub fn name<'m>(&self, model: &'m Model) -> &'m str {
        match *self {
            Subject::System => "system",
            Subject::Part(at) => &model.parts[at].component,
            Subject::Machine(id) => &model.machines[id].name,
            Subject::Tree(id) => &model.trees[id].claim.name,
        }
    }

    /// Its kind and name, and its title if it has one: `Fault tree Burnout: The motor burns out`.
    pub fn title(&self, model: &Model) -> String {
        let titled = |kind: &str, title: &Option<String>| {
            let name = self.name(model);
            title.as_ref().map_or_else(|| format!("{kind} {name}"), |title| format!("{kind} {name}: {title}"))
        };
        match *self {
            Subject::System if model.parts.is_empty() && !model.machines.is_empty() => {
                "Machines and messages".into()
            }
            Subject::System => "The top level".into(),
            Subject::Part(at) => titled("Component", &model.parts[at].component_title),
            Subject::Machine(id) => match model.machines[id].mitigation {
                Some(mitigation) => titled("Mitigation", &model.mitigations[mitigation].title),
                None => titled("Machine", &model.machines[id].title),
            },
            Subject::Tree(id) => titled("Fault tree", &model.trees[id].claim.title),
        }
    }

    /// Its name in the source.
    pub fn span(&self, model: &Model) -> Span {
        match *self {
            Subject::System => Span::NONE,
            Subject::Part(at) => model.parts[at].component_span,
            Subject::Machine(id) => model.machines[id].span,
            Subject::Tree(id) => model.trees[id].claim.span,
        }
    }

    fn graph(self, model: &Model) -> graph::Graph {
        let mut graph = match self {
            Subject::System => system::graph(model, None),
            Subject::Part(at) => system::graph(model, Some(at)),
            Subject::Machine(id) => machine::graph(model, id),
            Subject::Tree(id) => tree::graph(model, id),
        };
        graph.caption.insert(0, text::Line::name(self.title(model)).at(self.span(model)));
        graph
    }
}

/// The diagram of `subject`.
pub fn draw(model: &Model, subject: Subject, format: Format) -> String {
    match format {
        Format::Svg => svg(model, subject),
        Format::Dot => dot::graph(&subject.graph(model)),
        Format::Mermaid => mermaid::graph(&subject.graph(model)),
    }
}

/// `trace` as a sequence chart. An endless run repeats from step number `loop_start`.
pub fn draw_run(
    interp: &Interpreter<'_>,
    trace: &Trace,
    loop_start: Option<usize>,
    format: Format,
) -> String {
    let chart = run::chart(interp, trace, loop_start);
    match format {
        Format::Svg => svg::sequence(&chart).svg,
        Format::Dot => dot::chart(&chart),
        Format::Mermaid => mermaid::chart(&chart),
    }
}

/// The diagram of `subject` as SVG, with its links.
pub fn picture(model: &Model, subject: Subject) -> Picture {
    match subject {
        Subject::Tree(_) => svg::tree(&subject.graph(model)),
        Subject::System | Subject::Part(_) | Subject::Machine(_) => svg::layered(&subject.graph(model)),
    }
}

/// [`draw`] as SVG.
pub fn svg(model: &Model, subject: Subject) -> String {
    picture(model, subject).svg
}

/// [`draw_run`] as SVG.
pub fn run_svg(interp: &Interpreter<'_>, trace: &Trace, loop_start: Option<usize>) -> String {
    draw_run(interp, trace, loop_start, Format::Svg)
}
