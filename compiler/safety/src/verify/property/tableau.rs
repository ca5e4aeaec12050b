//! A formula of linear temporal logic as an automaton over steps (Gerth, Peled, Vardi and Wolper, 1995).
//!
//! A state is the set of formulas that the rest of a run owes. A run is accepted if it never owes
//! something false, and puts off no `until` for ever.

use std::collections::BTreeSet;

use faultweave_model::ir::{LogicOp, Ltl, NodeId};
use faultweave_search::{Doubt, Target};
use indexmap::IndexSet;

/// How many ways to meet a formula in one step are followed. They can double with each temporal operator.
const MAX_WAYS: usize = 1024;

/// A formula with negation only on atoms. Its parts are positions in [`Tableau::formulas`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Formula {
    Constant(bool),
    /// The atom at that position has this value.
    Atom(usize, bool),
    And(usize, usize),
    Or(usize, usize),
    Next(usize),
    Until(usize, usize),
    /// The second holds for ever, or up to and including a step in which the first does.
    Release(usize, usize),
}

/// One way to meet what is owed in one step.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    /// What the steps after it owe.
    pub owed: BTreeSet<usize>,
    /// The `until` formulas that it puts off.
    pub put_off: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Tableau {
    pub atoms: IndexSet<NodeId>,
    formulas: IndexSet<Formula>,
}

impl Tableau {
    /// The tableau of the runs of which `ltl` is false, and the formula that says so.
    pub fn of_negation(ltl: &Ltl) -> (Tableau, usize) {
        let mut tableau = Tableau::default();
        let negation = tableau.add(ltl, false);
        (tableau, negation)
    }

    /// For each atom, that it is true.
    pub fn targets(&self) -> Vec<Target> {
        self.atoms.iter().map(|&atom| Target::Node(atom)).collect()
    }

    /// Adds the formula that says `ltl` has the value `truth`.
    fn add(&mut self, ltl: &Ltl, truth: bool) -> usize {
        let formula = match ltl {
            Ltl::Atom(node) => Formula::Atom(self.atoms.insert_full(*node).0, truth),
            Ltl::Not(a) => return self.add(a, !truth),
            Ltl::Logic(op, a, b) => {
                let (a, b) = (self.add(a, truth != (*op == LogicOp::Implies)), self.add(b, truth));
                if (*op == LogicOp::And) == truth { Formula::And(a, b) } else { Formula::Or(a, b) }
            }
            Ltl::Next(a) => Formula::Next(self.add(a, truth)),
            Ltl::Always(a) | Ltl::Eventually(a) => {
                let comes = matches!(ltl, Ltl::Eventually(_)) == truth;
                let (meanwhile, a) =
                    (self.formulas.insert_full(Formula::Constant(comes)).0, self.add(a, truth));
                if comes { Formula::Until(meanwhile, a) } else { Formula::Release(meanwhile, a) }
            }
            Ltl::Until(a, b) if truth => Formula::Until(self.add(a, true), self.add(b, true)),
            Ltl::Until(a, b) => Formula::Release(self.add(a, false), self.add(b, false)),
        };
        self.formulas.insert_full(formula).0
    }

    /// The `until` formulas.
    pub fn promises(&self) -> Vec<usize> {
        (0..self.formulas.len()).filter(|&at| matches!(self.formulas[at], Formula::Until(..))).collect()
    }

    /// The ways in which a step with these values of the atoms can meet `owed`.
    pub fn ways(&self, owed: &BTreeSet<usize>, atoms: &[bool]) -> Result<Vec<Way>, Doubt> {
        owed.iter().try_fold(vec![Way::default()], |ways, &formula| both(&ways, &self.meet(formula, atoms)?))
    }

    fn meet(&self, at: usize, atoms: &[bool]) -> Result<Vec<Way>, Doubt> {
        let later = |formula, put_off: Option<usize>| {
            [Way { owed: [formula].into(), put_off: put_off.into_iter().collect() }]
        };
        let meet = |formula| self.meet(formula, atoms);
        Ok(match self.formulas[at] {
            Formula::Constant(holds) => Vec::from_iter(holds.then(Way::default)),
            Formula::Atom(atom, value) => Vec::from_iter((atoms[atom] == value).then(Way::default)),
            Formula::And(a, b) => both(&meet(a)?, &meet(b)?)?,
            Formula::Or(a, b) => least([meet(a)?, meet(b)?].concat()),
            Formula::Next(a) => later(a, None).into(),
            Formula::Until(a, b) => least([meet(b)?, both(&meet(a)?, &later(at, Some(at)))?].concat()),
            Formula::Release(a, b) => both(&meet(b)?, &[&meet(a)?[..], &later(at, None)].concat())?,
        })
    }
}

fn both(first: &[Way], second: &[Way]) -> Result<Vec<Way>, Doubt> {
    if first.len() * second.len() > MAX_WAYS {
        return Err(Doubt::TooMany(MAX_WAYS, "ways for one step to meet the formula"));
    }
    let join = |a: &Way, b: &Way| Way { owed: &a.owed | &b.owed, put_off: &a.put_off | &b.put_off };
    Ok(least(first.iter().flat_map(|a| second.iter().map(move |b| join(a, b))).collect()))
}

/// Leaves out each way that owes and puts off all that another does.
fn least(mut ways: Vec<Way>) -> Vec<Way> {
    ways.sort_by_key(|way| way.owed.len() + way.put_off.len());
    let mut kept: Vec<Way> = Vec::new();
    for way in ways {
        if !kept.iter().any(|other| other.owed.is_subset(&way.owed) && other.put_off.is_subset(&way.put_off))
        {
            kept.push(way);
        }
    }
    kept
}
