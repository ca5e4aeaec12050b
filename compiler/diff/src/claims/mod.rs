//! The claims of the old side that the new side no longer makes, or makes more weakly.
//!
//! A change could otherwise break a claim and pass, by editing the claim too. So each old claim that the new side does
//! not repeat exactly is carried over to the new model, and checked there.

mod carry;

use faultweave_model::ir::{self, Duration, Ltl, Model, NodeId, Span};
use faultweave_safety::causes::{self, causes};
use faultweave_safety::verify::{CheckId, Options, Verdict, Violation, verify};
use faultweave_search::Limits;
use indexmap::IndexMap;

use self::carry::Carrier;
use crate::Hazard;

/// A claim of the old side that is removed or weakened, or may be.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The id of its check.
    pub id: CheckId,
    /// Whether the new side lacks it.
    pub is_removed: bool,
    /// Its `tolerates` on each side, if that has fallen.
    pub tolerates: Option<[u32; 2]>,
    /// What its old text comes to on the new model.
    pub old_text: Outcome,
}

/// What the old text of a claim comes to on the new model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It holds.
    Holds,
    /// It is false.
    Violated(Violation),
    /// It holds, but is that of a hazard and has this cause, which the hazard has on neither side.
    NewCause(Vec<String>),
    /// It means nothing there, for this reason.
    Uncheckable(String),
    /// It is not known, for this reason.
    Unknown(String),
}

impl Claim {
    /// Whether it is known to be removed or weakened.
    pub fn is_lost(&self) -> bool {
        self.is_removed
            || self.tolerates.is_some()
            || matches!(self.old_text, Outcome::Violated(_) | Outcome::NewCause(_) | Outcome::Uncheckable(_))
    }
}

/// Something that a spec claims.
#[derive(Clone)]
enum Statement {
    Invariant(ir::Invariant),
    /// Also that of a tree.
    Hazard(ir::Hazard),
    /// A tree, and the hazard that it explains.
    Explains(ir::Hazard, ir::Hazard),
    Response(ir::Response),
    Property(ir::Property),
    Scenario(ir::Scenario),
    Safe(Box<ir::Failure>),
}

/// The statements of a model, by the id of their check.
fn statements(model: &Model) -> IndexMap<CheckId, Statement> {
    let hazard = |(claim, node): (&ir::Claim, NodeId)| ir::Hazard { claim: claim.clone(), node };
    let mut all = IndexMap::new();
    let mut add =
        |kind: fn(String) -> CheckId, name: &str, statement| _ = all.insert(kind(name.into()), statement);
    model
        .invariants
        .iter()
        .for_each(|it| add(CheckId::Invariant, &it.claim.name, Statement::Invariant(it.clone())));
    model.all_hazards().for_each(|it| add(CheckId::Hazard, &it.0.name, Statement::Hazard(hazard(it))));
    for tree in model.trees.iter().filter(|tree| tree.explains.is_some()) {
        for explained in model.all_hazards().filter(|&(_, node)| Some(node) == tree.explains) {
            add(
                CheckId::Explains,
                &tree.claim.name,
                Statement::Explains(hazard((&tree.claim, tree.top)), hazard(explained)),
            );
        }
    }
    model
        .responses
        .iter()
        .for_each(|it| add(CheckId::Response, &it.claim.name, Statement::Response(it.clone())));
    model
        .properties
        .iter()
        .for_each(|it| add(CheckId::Property, &it.claim.name, Statement::Property(it.clone())));
    model
        .scenarios
        .iter()
        .for_each(|it| add(CheckId::Scenario, &it.claim.name, Statement::Scenario(it.clone())));
    for row in model.failures.iter().filter(|row| row.safe.is_some()) {
        add(CheckId::Safe, &row.name, Statement::Safe(row.clone().into()));
    }
    all
}

fn atoms(formula: &mut Ltl) -> Vec<&mut NodeId> {
    match formula {
        Ltl::Atom(node) => vec![node],
        Ltl::Not(a) | Ltl::Next(a) | Ltl::Always(a) | Ltl::Eventually(a) => atoms(a),
        Ltl::Logic(_, a, b) | Ltl::Until(a, b) => atoms(a).into_iter().chain(atoms(b)).collect(),
    }
}

impl Statement {
    fn tolerates(&self) -> u32 {
        match self {
            Statement::Invariant(ir::Invariant { claim, .. })
            | Statement::Hazard(ir::Hazard { claim, .. })
            | Statement::Response(ir::Response { claim, .. })
            | Statement::Property(ir::Property { claim, .. }) => claim.tolerates.unwrap_or(0),
            Statement::Explains(..) | Statement::Scenario(_) | Statement::Safe(_) => 0,
        }
    }

    /// The observers that it reads, and the time that it allows.
    fn parts(&mut self) -> (Vec<&mut NodeId>, Option<&mut Duration>) {
        match self {
            Statement::Invariant(ir::Invariant { node, .. }) | Statement::Hazard(ir::Hazard { node, .. }) => {
                (vec![node], None)
            }
            Statement::Explains(tree, hazard) => (vec![&mut tree.node, &mut hazard.node], None),
            Statement::Response(it) => (vec![&mut it.cause, &mut it.effect], Some(&mut it.bound)),
            Statement::Property(it) => (atoms(&mut it.formula), None),
            Statement::Scenario(it) => (it.stages.iter_mut().chain(&mut it.avoid).collect(), None),
            Statement::Safe(row) => {
                let (safe, bound) = row.safe.as_mut().map(|(safe, bound)| (safe, bound)).unzip();
                (row.detected.iter_mut().chain(safe).collect(), bound)
            }
        }
    }

    /// Whether it claims of a run what `other` does. The observers of both are those of one [`Carrier`].
    fn is_like(&mut self, other: &mut Statement) -> bool {
        let has_same_form = match (&*self, &*other) {
            (Statement::Property(a), Statement::Property(b)) => a.formula == b.formula,
            (Statement::Scenario(a), Statement::Scenario(b)) => a.avoid == b.avoid,
            (Statement::Safe(a), Statement::Safe(b)) => a.fault == b.fault,
            _ => true,
        };
        let [own, others] = [self, other].map(|it| {
            let (nodes, bound) = it.parts();
            (nodes, bound.map(|it| it.ticks))
        });
        has_same_form && own == others
    }

    fn carried(mut self, carrier: &mut Carrier<'_>) -> Result<Statement, String> {
        let (nodes, bound) = self.parts();
        for node in nodes {
            *node = carrier.of_old(*node)?;
        }
        bound.into_iter().try_for_each(|it| carrier.duration(it))?;
        if let Statement::Safe(row) = &mut self {
            row.fault = carrier.fault(row.fault)?;
        }
        Ok(self)
    }

    /// Has `model` make it.
    fn add_to(self, model: &mut Model) {
        let bare = |claim| ir::Claim { traces: Vec::new(), span: Span::NONE, ..claim };
        match self {
            Statement::Invariant(it) => model.invariants.push(ir::Invariant { claim: bare(it.claim), ..it }),
            Statement::Hazard(it) => _ = model.hazards.push(ir::Hazard { claim: bare(it.claim), ..it }),
            Statement::Explains(tree, hazard) => {
                model.trees.push(ir::Tree {
                    claim: bare(tree.claim),
                    top: tree.node,
                    explains: Some(hazard.node),
                });
                Statement::Hazard(hazard).add_to(model);
            }
            Statement::Response(it) => model.responses.push(ir::Response { claim: bare(it.claim), ..it }),
            Statement::Property(it) => model.properties.push(ir::Property { claim: bare(it.claim), ..it }),
            Statement::Scenario(it) => model.scenarios.push(ir::Scenario { claim: bare(it.claim), ..it }),
            Statement::Safe(row) => {
                let table = model.tables.push(ir::Table {
                    name: String::new(),
                    title: None,
                    mission_ms: None,
                    span: Span::NONE,
                });
                let (traces, span) = (Vec::new(), Span::NONE);
                model.failures.push(ir::Failure {
                    table,
                    applies: None,
                    mitigation: None,
                    traces,
                    span,
                    ..*row
                });
            }
        }
    }
}

/// The claims, and the model whose runs their violations are. `has_errors` is whether the new side has run-time errors.
pub fn compare(
    [old, new]: [&Model; 2],
    hazards: &[Hazard],
    has_errors: bool,
    max_faults: Option<u32>,
    limits: &Limits,
) -> (Vec<Claim>, Model) {
    let (mut carrier, mut current) = (Carrier::new(old, new), statements(new));
    let (mut claims, mut pending) = (Vec::new(), Vec::new());
    for (id, statement) in statements(old) {
        let mut successor = current.swap_remove(&id);
        let tolerates = successor.as_ref().map(|it| [statement.tolerates(), it.tolerates()]);
        let tolerates = tolerates.filter(|[before, after]| after < before);
        let old_text = match statement.carried(&mut carrier) {
            Err(why) => Outcome::Uncheckable(why),
            Ok(mut statement) => {
                if let Some(successor) = successor.as_mut().filter(|_| tolerates.is_none()) {
                    successor.parts().0.into_iter().for_each(|node| *node = carrier.of_new(*node));
                    if statement.is_like(successor) {
                        continue;
                    }
                }
                pending.push((claims.len(), statement));
                Outcome::Holds
            }
        };
        claims.push(Claim { id, is_removed: successor.is_none(), tolerates, old_text });
    }

    let mut model = carrier.finish();
    if !pending.is_empty() {
        let (places, statements): (Vec<_>, Vec<_>) = pending.into_iter().unzip();
        statements.into_iter().for_each(|it| it.add_to(&mut model));
        let checks = verify(&model, &Options { max_faults, ..Options::default() }, limits).checks;
        let verdicts = IndexMap::<_, _>::from_iter(checks.into_iter().map(|it| (it.id, it.verdict)));
        for at in places {
            claims[at].old_text = outcome(&claims[at].id, &verdicts, has_errors);
        }
        find_hidden_causes(&model, &mut claims, hazards, max_faults, limits);
    }
    claims.retain(|it| it.is_lost() || it.old_text != Outcome::Holds);
    claims.sort_by_key(|it| !matches!(it.old_text, Outcome::Violated(_)));
    (claims, model)
}

/// A hazard claims little without `tolerates`, and an edit of it could still hide a cause that the change has added.
fn find_hidden_causes(
    model: &Model,
    claims: &mut [Claim],
    hazards: &[Hazard],
    max_faults: Option<u32>,
    limits: &Limits,
) {
    let hazards = hazards.iter().filter(|it| !it.is_cut_short.contains(&true));
    let known = IndexMap::<_, _>::from_iter(hazards.map(|it| (it.name.as_str(), &it.known)));
    let edited = claims.iter_mut().filter(|it| !it.is_lost() && it.old_text == Outcome::Holds);
    let mut edited = IndexMap::<&str, _>::from_iter(edited.filter_map(|claim| {
        let CheckId::Hazard(name) = &claim.id else { return None };
        Some((*known.get_key_value(name.as_str())?.0, claim))
    }));
    if edited.is_empty() {
        return;
    }
    let hazards = edited.keys().map(|&name| name.into()).collect();
    let options = causes::Options { hazards, max_faults, ..Default::default() };
    for hazard in causes(model, &options, limits, &mut |_, _| {}).hazards {
        let name = hazard.claim.name.as_str();
        let is_new = |faults: &Vec<&str>| {
            !known[name].iter().any(|it| it.iter().all(|it| faults.contains(&it.as_str())))
        };
        let new = hazard.causes.found.iter().map(|cause| model.fault_names(&cause.faults)).find(is_new);
        match (new, hazard.causes.unknown) {
            (Some(faults), _) => {
                edited[name].old_text = Outcome::NewCause(faults.into_iter().map(String::from).collect())
            }
            (None, Some(why)) => edited[name].old_text = Outcome::Unknown(why.to_string()),
            (None, None) => {}
        }
    }
}

fn outcome(id: &CheckId, verdicts: &IndexMap<CheckId, Verdict>, had_errors: bool) -> Outcome {
    let tolerates = match id {
        CheckId::Hazard(name) => verdicts.get(&CheckId::Tolerates(name.clone())),
        _ => None,
    };
    let own = || verdicts.get(id).into_iter().chain(tolerates);
    let violated = |it: &Verdict| if let Verdict::Violated(it) = it { Some(it.clone()) } else { None };
    let unknown = |it: &Verdict| if let Verdict::Unknown(why) = it { Some(why.to_string()) } else { None };
    // An error that only the old text has ends the runs in which it could be false.
    let errors = verdicts.get(&CheckId::Errors).filter(|_| !had_errors);
    let error =
        || errors.and_then(violated).map(|it| format!("it can end in a run-time error: {}", it.summary));
    (own().find_map(violated).map(Outcome::Violated))
        .or_else(|| error().map(Outcome::Uncheckable))
        .or_else(|| own().chain(errors).find_map(unknown).map(Outcome::Unknown))
        .unwrap_or(Outcome::Holds)
}
