//! The arguments and choices that a search on the interpreter tries: all of a narrow type, samples of a wide one.

use std::collections::{BTreeSet, VecDeque};

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Stop};
use faultweave_model::ir::*;

/// How many argument lists of one input, or ways to answer the choices of one step, are tried.
const MAX_LISTS: usize = 512;

/// A range with no more values than this is tried whole.
const NARROW: u64 = 64;

/// Some of the possibilities, and whether they are all.
pub struct Sample<T> {
    pub items: Vec<T>,
    pub is_whole: bool,
}

pub struct Alphabet {
    /// The moves of each input.
    pub inputs: Vec<(EventId, Sample<Move>)>,
    /// The integers that the spec mentions, each with its neighbours; those of mitigations first.
    landmarks: indexmap::IndexSet<i64>,
}

impl Alphabet {
    pub fn new(model: &Model) -> Self {
        let mut exprs = Vec::new();
        for transition in &model.transitions {
            exprs.extend(transition.conditions().map(|condition| (Some(transition.machine), condition)));
        }
        for (machine, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                exprs.extend(stmt.operands().into_iter().map(|it| (Some(machine), it)))
            });
        }
        let mut inputs = Vec::new();
        for (id, event) in model.events.iter_enumerated() {
            if let EventKind::Input { possible, .. } = &event.kind {
                exprs.extend(possible.iter().map(|condition| (None, condition)));
                inputs.push(id);
            }
        }
        exprs.sort_by_key(|(machine, _)| machine.is_some_and(|it| model.machines[it].mitigation.is_none()));
        let mut numbers = Vec::new();
        for (_, expr) in exprs {
            model.walk_deep(expr, &mut |expr| match &expr.kind {
                ExprKind::Literal(value) => numbers.extend(value.cells()),
                ExprKind::Unary(UnaryOp::Neg, inner) => {
                    if let ExprKind::Literal(value) = &inner.kind {
                        numbers.push(value.scalar().saturating_neg());
                    }
                }
                _ => {}
            });
        }
        numbers.extend(model.vars.iter().flat_map(|var| var.initial.cells()));
        let landmarks =
            numbers.into_iter().flat_map(|n| [n, n.saturating_add(1), n.saturating_sub(1)]).collect();
        let mut alphabet = Alphabet { inputs: Vec::new(), landmarks };
        alphabet.inputs =
            inputs.into_iter().map(|id| (id, alphabet.arguments(id, &model.events[id]))).collect();
        alphabet
    }

    fn arguments(&self, id: EventId, event: &Event) -> Sample<Move> {
        let most = event.affordable_lists(MAX_LISTS);
        let mut lists: Vec<_> = event.argument_lists().take(most + 1).collect();
        let is_whole = lists.len() <= most;
        if !is_whole {
            let cells: Vec<_> = event.cell_bounds().map(|(lo, hi)| self.values(lo, hi).items).collect();
            let product = cells.iter().try_fold(1usize, |size, it| size.checked_mul(it.len()));
            let count = product.map_or(most, |size| size.min(most));
            // Every combination where they are few enough; otherwise a fixed random pick of them.
            let mut dice = fastrand::Rng::with_seed(0);
            let list = |mut number: usize| {
                let pick = |values: &Vec<i64>| {
                    let at = if product == Some(count) { number } else { dice.u32(..) as usize };
                    number /= values.len();
                    values[at % values.len()]
                };
                event.assemble(&Vec::from_iter(cells.iter().map(pick)))
            };
            lists = BTreeSet::from_iter((0..count).map(list)).into_iter().collect();
        }
        Sample { items: lists.into_iter().map(|args| Move::Input(id, args)).collect(), is_whole }
    }

    fn values(&self, lo: i64, hi: i64) -> Sample<i64> {
        if hi.abs_diff(lo) < NARROW {
            return Sample { items: (lo..=hi).collect(), is_whole: true };
        }
        let within = self.landmarks.iter().copied().filter(|n| (lo..=hi).contains(n)).take(NARROW as usize);
        let values: BTreeSet<_> = within.chain([lo, lo.midpoint(hi), hi]).collect();
        Sample { items: values.into_iter().collect(), is_whole: false }
    }

    /// The outcomes of a move that settle, among those whose choices begin with `fixed`.
    pub fn outcomes(
        &self,
        interp: &Interpreter<'_>,
        from: &Config,
        action: &Move,
        fixed: &[Value],
    ) -> Sample<Outcome> {
        let mut sample = Sample { items: Vec::new(), is_whole: true };
        let mut pending = VecDeque::from([fixed.to_vec()]);
        for _ in 0..MAX_LISTS {
            let Some(mut choices) = pending.pop_front() else { break };
            let mut asked = 0;
            let outcome = interp.step(from, action, &mut |_: &Type, menu: Menu<'_>| {
                if asked == choices.len() {
                    let options = match menu {
                        Menu::Among(options) => options.to_vec(),
                        Menu::Range(lo, hi) => {
                            let values = self.values(lo, hi);
                            sample.is_whole &= values.is_whole;
                            values.items.into_iter().map(Value::Scalar).collect()
                        }
                    };
                    let room = (MAX_LISTS + 1).saturating_sub(pending.len());
                    let others = options[1..].iter().take(room);
                    pending.extend(others.map(|other| [&choices[..], std::slice::from_ref(other)].concat()));
                    choices.push(options[0].clone());
                }
                asked += 1;
                Some(choices[asked - 1].clone())
            });
            if outcome.end == Err(Stop::TooMuchWork) {
                return Sample { is_whole: false, ..sample };
            }
            sample.items.extend((outcome.end.is_ok() && asked >= fixed.len()).then_some(outcome));
        }
        sample.is_whole &= pending.is_empty();
        sample
    }
}
