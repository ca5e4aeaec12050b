//! Where the machines read each variable and signal, and what must hold there for evaluation to get that far.

use faultweave_model::ir::*;

use super::decisions::{Debounce, decisions, each_statement};
use super::reading::{Read, Reader};
use crate::goal::{Explanation, Goal};

/// The conditions of a transition, or a statement, that read something.
#[derive(Clone)]
pub struct Use {
    /// Its name in ids.
    pub name: String,
    /// It does so whenever one of these comes.
    pub visits: Vec<SiteVisit>,
    /// Whether it does so at no other time.
    pub is_exact: bool,
    /// The `when .. for` whose condition reads it.
    pub debounce: Option<Debounce>,
}

/// `goal`, which is about `uses`. Unless each of those is exact, no proof shows it to be infeasible.
pub fn about(goal: Goal, uses: &[Use]) -> Goal {
    let unsure =
        "whether the value is read there depends on a `choose` or on `nominal` in the same expression";
    if uses.iter().all(|it| it.is_exact) {
        goal
    } else {
        Goal { explanation: Explanation::Unsure(unsure), ..goal }
    }
}

/// The uses of each variable, and of the value that each signal is declared with: first those in transitions'
/// conditions, then those in statements.
pub struct Uses {
    pub vars: IndexVec<VarId, Vec<Use>>,
    pub signals: IndexVec<SignalId, Vec<Use>>,
}

impl Uses {
    /// The uses in `model`, to which the functions that their conditions call are added.
    pub fn of(model: &mut Model) -> Uses {
        let mut uses = Uses {
            vars: model.vars.iter().map(|_| Vec::new()).collect(),
            signals: model.signals.iter().map(|_| Vec::new()).collect(),
        };
        let mut reader = Reader::new(model);
        for decision in decisions(model).into_iter().filter(|it| matches!(it.site, Site::Tried(_))) {
            for atom in &decision.atoms {
                for (read, reading) in reader.reads(&atom.expr) {
                    let visits = decision.visits(model, atom, &atom.reached.clone().and(reading.condition));
                    let name = decision.name.clone();
                    uses.add(read, Use { name, visits, is_exact: reading.is_exact, debounce: atom.debounce });
                }
            }
        }
        each_statement(model, |stmt, site, name| {
            let mut add = |read, condition, is_exact| {
                uses.add(
                    read,
                    Use {
                        name: name(),
                        visits: vec![SiteVisit { site, condition }],
                        is_exact,
                        debounce: None,
                    },
                )
            };
            if let StmtKind::Assign { var, op: Some(_), .. } = stmt.kind {
                add(Read::Var(var), None, true);
            }
            for (read, reading) in stmt.operands().into_iter().flat_map(|operand| reader.reads(operand)) {
                let condition = Some(reading.condition).filter(|it| *it != Expr::truth(true));
                add(read, condition, reading.is_exact);
            }
        });
        let functions = reader.into_functions();
        model.functions.extend(functions);
        uses
    }

    fn add(&mut self, read: Read, new: Use) {
        let known = match read {
            Read::Var(id) => &mut self.vars[id],
            Read::Signal(id) => &mut self.signals[id],
        };
        match known.last_mut() {
            Some(last) if last.name == new.name => {
                let further = Vec::from_iter(new.visits.into_iter().filter(|it| !last.visits.contains(it)));
                last.visits.extend(further);
                last.is_exact &= new.is_exact;
            }
            _ => known.push(new),
        }
    }
}
