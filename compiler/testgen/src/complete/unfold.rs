//! From a model to its machine, and from words of that machine back to runs.

use faultweave_model::Model;
use faultweave_model::interp::{Config, Interpreter, Move, Record};
use faultweave_model::ir::{EventId, Value};
use faultweave_model::suite::Run;
use faultweave_search::{Doubt, Graph, Limits, Scope};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::machine::{Arc, Label, Machine, UNSTARTED, Word};
use super::refusal::Refusal;

const MAX_EDGES: usize = 2_000_000;

/// The fault-free behaviour of a model, with what the numbers of its machine stand for.
pub struct Unfolding {
    pub machine: Machine,
    labels: IndexSet<(Move, Vec<Value>), FxBuildHasher>,
    outputs: IndexSet<Vec<(EventId, Vec<Value>)>, FxBuildHasher>,
}

fn seen(record: &Record) -> Vec<(EventId, Vec<Value>)> {
    record.outputs.iter().map(|output| (output.event, output.args.clone())).collect()
}

impl Unfolding {
    pub fn new(model: &Model, limits: &Limits) -> Result<Unfolding, Refusal> {
        let scope = Scope { free_faults: false, ..Scope::fault_free() };
        let graph = Graph::new(model, Vec::new(), scope, MAX_EDGES, limits)
            .map_err(|why| Refusal::Unknown(format!("the model could not be unfolded: {why}")))?;
        if graph.edges(0).is_empty() {
            return Err(Refusal::Impossible("every start ends in a run-time error".into()));
        }
        let (mut labels, mut outputs, mut arcs) = (IndexSet::default(), IndexSet::default(), Vec::new());
        let is_timed = graph.interpreter().is_timed();
        for state in 0..graph.states() {
            limits.check()?;
            let (config, mut row) = (graph.config(state), Vec::new());
            for &edge in graph.edges(state).iter().filter(|&&it| is_timed || *graph.action(it) != Move::Tick)
            {
                let outcome = graph.outcome(&config, edge);
                outcome.end.as_ref().map_err(|_| Doubt::Disagreement)?;
                let label = labels.insert_full((graph.action(edge).clone(), outcome.choices())).0 as Label;
                let output = outputs.insert_full(seen(&outcome.record)).0 as u32;
                row.push(Arc { label, output, to: edge.to as usize });
            }
            row.sort_by_key(|arc| arc.label);
            row.dedup();
            arcs.push(row);
        }
        Ok(Unfolding { machine: Machine::minimal(&arcs, labels.len(), limits)?, labels, outputs })
    }

    /// The runs of `words`, with the interpreter's outputs, which must be the machine's too.
    ///
    /// A suite makes the same few steps very many times, so each is interpreted once.
    pub fn runs(&self, model: &Model, words: &[Word], limits: &Limits) -> Result<Vec<Run>, Doubt> {
        let interp = Interpreter::new(model);
        let mut configs = IndexSet::<Config, FxBuildHasher>::from_iter([interp.blank()]);
        let mut made = FxHashMap::<_, (Record, usize)>::default();
        let run = |word: &Word| {
            limits.check()?;
            let mut run = Run::default();
            let mut state = UNSTARTED;
            let mut config = 0;
            for (at, &label) in word.iter().enumerate() {
                let (action, choices) = &self.labels[label as usize];
                let (to, output) = self.machine.step(state, label).ok_or(Doubt::Disagreement)?;
                let key = (config, state, label);
                if let std::collections::hash_map::Entry::Vacant(entry) = made.entry(key) {
                    let outcome = interp.step_with(&configs[config], action, choices);
                    let agrees = seen(&outcome.record) == self.outputs[output as usize];
                    let end = outcome.end.ok().filter(|_| agrees).ok_or(Doubt::Disagreement)?;
                    entry.insert((outcome.record, configs.insert_full(end).0));
                }
                let (record, next) = &made[&key];
                run.push(model, action, record, at + 1 < word.len());
                (state, config) = (to, *next);
            }
            Ok(run)
        };
        words.iter().map(run).collect()
    }
}
