//! Diagrams of a model and its runs.
//!
//! Drawing has two steps. The first decides what is said: a machine, the system or a tree becomes a graph, and
//! a run becomes a chart. The second writes that in a [`Format`], and knows nothing of models. So all formats say
//! the same, and whatever a limit leaves out is named in the picture.

mod chart;
mod dot;
mod graph;
mod machine;
mod mermaid;
mod run;
mod svg;
mod system;
mod text;
mod tree;

use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{MachineId, Span, TreeId};

/// What a diagram of a model can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The machines, and what passes between them.
    System,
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

/// All that is worth drawing: the system if it has a machine, then the machines and mitigations, then the trees.
pub fn subjects(model: &Model) -> Vec<Subject> {
    let system = model.behaviour().next().map(|_| Subject::System);
    let mitigations = model.mitigations.iter().filter_map(|mitigation| mitigation.machine);
    let machines = model.behaviour().map(|(id, _)| id).chain(mitigations).map(Subject::Machine);
    system.into_iter().chain(machines).chain(model.trees.indices().map(Subject::Tree)).collect()
}

impl Subject {
    /// Its name in the spec, or `system`.
    pub fn name<'m>(&self, model: &'m Model) -> &'m str {
        match *self {
            Subject::System => "system",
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
            Subject::System => "Machines and messages".into(),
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
            Subject::Machine(id) => model.machines[id].span,
            Subject::Tree(id) => model.trees[id].claim.span,
        }
    }

    fn graph(self, model: &Model) -> graph::Graph {
        let mut graph = match self {
            Subject::System => system::graph(model),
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
        Subject::System | Subject::Machine(_) => svg::layered(&subject.graph(model)),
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
