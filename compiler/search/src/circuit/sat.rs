//! The SAT solver. This is the only module that knows which one it is.

use std::cell::Cell;

pub use batsat::Lit as Literal;
use batsat::{Callbacks, ClauseKind, SolverInterface, lbool};

use super::gates::{Gates, Wire};
use crate::Limits;

/// What encoding a gate, and propagating a literal, cost in units of work.
const GATE_WORK: u64 = 16;
const PROPAGATION_WORK: u64 = 3;
/// How many decisions a conflict counts for, and after how many of them the limits are looked at.
const CONFLICT: u64 = 16;
const POLL_EVERY: u64 = 1 << 10;

/// A wire that is asserted is taken apart into no longer a clause than this.
const MAX_CLAUSE: usize = 1000;

/// Stops the solver after so many decisions and conflicts. It cannot see the propagations, which are the work.
struct Meter {
    events: Cell<u64>,
    stop_at: u64,
    limits: Limits,
    is_cancelled: Cell<bool>,
}

impl Callbacks for Meter {
    fn on_new_clause(&mut self, _: &[Literal], _: ClauseKind) {
        *self.events.get_mut() += CONFLICT;
    }

    fn stop(&self) -> bool {
        self.events.set(self.events.get() + 1);
        if self.events.get().is_multiple_of(POLL_EVERY) && self.limits.check().is_err() {
            self.is_cancelled.set(true);
        }
        self.is_cancelled.get() || self.events.get() >= self.stop_at
    }
}

/// A solver for questions about one graph of gates. A gate is encoded when a question first depends on it.
pub struct Solver {
    inner: batsat::Solver<Meter>,
    literals: Vec<Option<Literal>>,
    calls: u64,
    clause: Vec<Literal>,
}

impl Solver {
    pub fn new(limits: &Limits) -> Solver {
        let meter =
            Meter { events: 0.into(), stop_at: 0, limits: limits.clone(), is_cancelled: false.into() };
        let inner = batsat::Solver::new(batsat::SolverOpts::default(), meter);
        let mut solver = Solver { inner, literals: Vec::new(), calls: 0, clause: Vec::new() };
        let never = solver.fresh();
        solver.literals.push(Some(never));
        solver.add([!never]);
        solver
    }

    /// The work done so far.
    pub fn work(&self) -> u64 {
        self.inner.num_propagations() * PROPAGATION_WORK
            + self.inner.num_conflicts() * 50
            + u64::from(self.inner.num_vars()) * GATE_WORK
            + self.calls * 20
    }

    pub fn bytes(&self) -> usize {
        self.inner.num_vars() as usize * 500 + self.inner.num_conflicts().min(1 << 18) as usize * 200
    }

    /// A variable that stands for no wire.
    pub fn fresh(&mut self) -> Literal {
        Literal::new(self.inner.new_var_default(), true)
    }

    /// A variable that is true only where all of `literals` are.
    pub fn implying(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        let all = self.fresh();
        literals.into_iter().for_each(|literal| self.add([!all, literal]));
        all
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Literal>) {
        self.clause.clear();
        self.clause.extend(clause);
        self.inner.add_clause_reuse(&mut self.clause);
    }

    /// Makes `wire` true for good.
    pub fn assert(&mut self, gates: &Gates, wire: Wire) {
        // A lemma is mostly a clause, and needs no variable then.
        let (mut clause, mut pending) = (Vec::new(), vec![wire]);
        while let Some(wire) = pending.pop() {
            match gates.gate(wire.node()) {
                Some([a, b, Wire::FALSE]) if wire.is_inverted() && !self.has(wire) => {
                    pending.extend([!a, !b])
                }
                _ => clause.push(wire),
            }
            if clause.len() + pending.len() > MAX_CLAUSE {
                clause.append(&mut pending);
            }
        }
        let literals = Vec::from_iter(clause.into_iter().map(|wire| self.literal(gates, wire)));
        self.add(literals);
    }

    fn known(&self, wire: Wire) -> Option<Literal> {
        let literal = (*self.literals.get(wire.node())?)?;
        Some(if wire.is_inverted() { !literal } else { literal })
    }

    /// Whether some question has depended on `wire`.
    fn has(&self, wire: Wire) -> bool {
        self.known(wire).is_some()
    }

    /// The literal of `wire`, with the clauses of all that it depends on (Tseitin).
    pub fn literal(&mut self, gates: &Gates, wire: Wire) -> Literal {
        self.literals.resize(gates.len().max(self.literals.len()), None);
        let mut pending = Vec::new();
        loop {
            let Some(next) = pending.last().copied().or(Some(wire).filter(|&it| !self.has(it))) else {
                return self.known(wire).expect("nothing is pending");
            };
            let gate = gates.gate(next.node());
            if let Some(operand) = gate.iter().flatten().find(|&&operand| !self.has(operand)) {
                pending.push(*operand);
                continue;
            }
            pending.pop();
            let out = self.fresh();
            self.literals[next.node()] = Some(out);
            if let Some(gate) = gate {
                self.define(out, gate);
            }
        }
    }

    fn define(&mut self, out: Literal, gate: [Wire; 3]) {
        let [select, a, b] = gate.map(|operand| self.known(operand).expect("operands come first"));
        self.add([!select, !a, out]);
        if gate[2] == Wire::FALSE {
            self.add([select, !out]);
            return self.add([a, !out]);
        }
        self.add([!select, a, !out]);
        self.add([select, !b, out]);
        self.add([select, b, !out]);
        if a != !b {
            // These follow from the others, and let equal branches decide the output.
            self.add([!a, !b, out]);
            self.add([a, b, !out]);
        }
    }

    /// Whether the clauses and `assumptions` can all be true; nothing if about `work` does not tell.
    pub fn solve(&mut self, assumptions: &[Literal], work: u64) -> Option<bool> {
        let end = self.work().saturating_add(work);
        let mut events = 4 * CONFLICT + u64::from(self.inner.num_vars()) + assumptions.len() as u64;
        loop {
            let (before, meter) = (self.work(), self.inner.cb_mut());
            meter.stop_at = meter.events.get().saturating_add(events);
            self.calls += 1;
            let result = self.inner.solve_limited(assumptions);
            if result != lbool::UNDEF {
                return Some(result == lbool::TRUE);
            } else if self.work() >= end || self.inner.cb().is_cancelled.get() {
                return None;
            }
            // What it has learnt stays, so it goes on where it was, for as many events as the work left seems to buy.
            let affordable = events.saturating_mul((end - self.work()).div_ceil(self.work() - before));
            events = affordable.min(events.saturating_mul(16));
        }
    }

    /// The value of `wire` in the last solution; false for a gate or input that has no part in it.
    pub fn value(&self, wire: Wire) -> bool {
        self.known(wire).map_or(wire.is_inverted(), |literal| self.inner.value_lit(literal) == lbool::TRUE)
    }

    /// Whether an assumption had a part in the last refutation.
    pub fn needed(&self, assumption: Literal) -> bool {
        self.inner.unsat_core_contains_lit(!assumption)
    }
}
