//! The whole reachable graph, for the questions that are about more than one run.

use std::sync::Arc;

use faultweave_model::interp::{Config, Interpreter, Move, Outcome, Trace};
use faultweave_model::ir::{ChannelId, Model};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Menu, Stepper, Successors};
use crate::engines::Proof;
use crate::space::Space;
use crate::witness::{RawStep, Walk};
use crate::{Doubt, Limits, Method, Progress, Scope, Target, Unknown};

/// An input with more argument lists than this has no graph.
const MAX_LISTS: u64 = 1 << 17;

/// A step that settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The state that it leads to.
    pub to: u32,
    /// Its move with its choices. Edges with equal labels are the same step of the environment.
    pub label: u32,
    marks: u32,
}

/// Every reachable state and every step between them that settles, in breadth-first order.
///
/// State 0 is the one before the start, and its edges are the starts. States are told apart only by what
/// the system and its targets depend on.
pub struct Graph<'a> {
    space: Arc<Space<'a>>,
    keys: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// Where the edges of each state begin, and where the last ones end.
    first: Vec<usize>,
    edges: Vec<Edge>,
    raw_steps: IndexSet<RawStep, FxBuildHasher>,
    marks: IndexSet<Vec<u64>, FxBuildHasher>,
    /// The memory of the raw steps and the marks.
    label_bytes: usize,
    has_errors: bool,
}

impl<'a> Graph<'a> {
    /// Explores the graph, unless it has more than `max_edges` edges. With [`Scope::free_faults`] off, each edge is
    /// one move; otherwise injecting and clearing some faults is folded into other steps.
    pub fn new(
        model: &'a Model,
        targets: Vec<Target>,
        scope: Scope,
        max_edges: usize,
        limits: &Limits,
    ) -> Result<Self, Unknown> {
        let space = Arc::new(Space::new(model, targets, scope, limits));
        let mut graph = Graph {
            space: space.clone(),
            keys: Default::default(),
            first: vec![0],
            edges: Default::default(),
            raw_steps: Default::default(),
            marks: Default::default(),
            label_bytes: 0,
            has_errors: false,
        };
        graph.explore(&space, max_edges, limits).map_err(|doubt| space.unknown(doubt))?;
        Ok(graph)
    }

    fn explore(&mut self, space: &Space<'_>, max_edges: usize, limits: &Limits) -> Result<(), Doubt> {
        let (menu, mut stepper) =
            (Menu::new(space, &space.scope.faults, MAX_LISTS), Stepper::new(space, limits));
        if !menu.exhaustive {
            return Err(Doubt::TooWide);
        }
        self.keys.insert(Box::default());
        self.add(space.start(limits))?;
        while let Some(key) = self.keys.get_index(self.first.len() - 1) {
            let mut successors = Successors { raw_steps: Some(Vec::new()), ..Successors::default() };
            stepper.room = limits.bytes.saturating_sub(self.bytes()) / 2;
            stepper.expand::<0>(&menu, key, &mut successors);
            space.executable.account(successors.steps + successors.refusals / 4);
            self.add(successors)?;
            if self.edges.len() > max_edges.min(u32::MAX as usize / 2) {
                return Err(Doubt::Budget);
            }
            if self.first.len().is_multiple_of(64) {
                limits.check().and(limits.allow(self.bytes()))?;
                limits.report(Progress::States {
                    found: self.keys.len() as u64,
                    expanded: self.first.len() as u64,
                });
            }
        }
        Ok(())
    }

    /// The interpreter of its model.
    pub fn interpreter(&self) -> &Interpreter<'a> {
        &self.space.interp
    }

    /// For each target that is about one step that settles, the proof that no run reaches it if no edge meets it.
    pub fn proofs(&self) -> Vec<Option<Proof>> {
        let is_met =
            |at: usize| self.marks.iter().any(|marks| marks[(at + 1) / 64] >> ((at + 1) % 64) & 1 == 1);
        let proof = |(at, target): (usize, &Target)| {
            (!matches!(target, Target::Error | Target::Deadlock) && !is_met(at))
                .then_some(Proof(Some(Method::Explicit)))
        };
        self.space.targets.iter().enumerate().map(proof).collect()
    }

    fn add(&mut self, successors: Successors) -> Result<(), Doubt> {
        successors.doubt.map_or(Ok(()), Err)?;
        self.has_errors |= successors.erred;
        for (key, (raw_step, marks)) in successors
            .keys
            .chunks(self.space.executable.packing.words)
            .zip(successors.raw_steps.into_iter().flatten())
        {
            let to = self.keys.get_index_of(key).unwrap_or_else(|| self.keys.insert_full(key.into()).0);
            let sizes = (raw_step.bytes(), 64 + 8 * marks.len());
            let (label, is_new) = self.raw_steps.insert_full(raw_step);
            let (marks, are_new) = self.marks.insert_full(marks);
            self.label_bytes += 2 * sizes.0 * usize::from(is_new) + sizes.1 * usize::from(are_new);
            self.edges.push(Edge { to: to as u32, label: label as u32, marks: marks as u32 });
        }
        self.first.push(self.edges.len());
        Ok(())
    }

    /// About how much memory it holds, with room for each vector to double.
    pub fn bytes(&self) -> usize {
        self.keys.len() * (128 + 8 * self.space.executable.packing.words)
            + self.edges.len() * 2 * size_of::<Edge>()
            + self.label_bytes
    }

    /// Whether some step ends in a run-time error, and so is not among its edges.
    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    /// How many states it has, counting the one before the start.
    pub fn states(&self) -> u32 {
        self.keys.len() as u32
    }

    /// The steps out of `state`, in the order of their moves.
    pub fn edges(&self, state: u32) -> &[Edge] {
        &self.edges[self.first[state as usize]..self.first[state as usize + 1]]
    }

    /// The move of an edge.
    pub fn action(&self, edge: Edge) -> &Move {
        &self.raw_steps[edge.label as usize].action
    }

    /// Whether an edge meets its target at that position.
    pub fn meets(&self, edge: Edge, target: usize) -> bool {
        self.marks[edge.marks as usize][(target + 1) / 64] >> ((target + 1) % 64) & 1 == 1
    }

    /// The positions of all the targets that an edge meets.
    pub fn targets(&self, edge: Edge) -> impl Iterator<Item = usize> {
        let words = self.marks[edge.marks as usize].iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(at, word)| {
            (0..64)
                .filter(move |bit| word >> bit & 1 == 1)
                .filter_map(move |bit| (at * 64 + bit).checked_sub(1))
        })
    }

    /// What the interpreter makes of an edge, from a configuration of the state that it leaves.
    pub fn outcome(&self, from: &Config, edge: Edge) -> Outcome {
        Walk::new(&self.space.interp, Some(from)).take(&self.raw_steps[edge.label as usize])
    }

    /// How many messages wait on `channel` in `state`, which is not the one before the start.
    pub fn queued(&self, state: u32, channel: ChannelId) -> usize {
        self.space
            .executable
            .packing
            .read(&self.keys[state as usize], self.space.layout.channels[channel].len) as usize
    }

    /// A configuration of `state`. Observers that no target depends on are blank in it.
    pub fn config(&self, state: u32) -> Config {
        let Space { interp, layout, executable, .. } = &*self.space;
        if state == 0 {
            interp.blank()
        } else {
            layout.decode(interp, &executable.packing.unpack(&self.keys[state as usize]))
        }
    }

    /// The run along a path from state 0, or `None` if the interpreter does not confirm it.
    pub fn trace(&self, path: impl IntoIterator<Item = Edge>) -> Option<Trace> {
        let mut walk = Walk::new(&self.space.interp, None);
        let confirmed =
            path.into_iter().all(|edge| walk.take(&self.raw_steps[edge.label as usize]).end.is_ok());
        confirmed.then_some(walk.trace)
    }
}
