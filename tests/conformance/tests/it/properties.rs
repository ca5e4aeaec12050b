//! Temporal properties against a naive evaluation over looping runs, liveness, and missing requirements.

use faultweave_conformance::{Oracle, compile, generated};
use faultweave_generator::{Feature, Options as Features, spec};
use faultweave_model::interp::{Config, Interpreter, Move};
use faultweave_model::ir::{BinaryOp, Expr, ExprKind, Gate, LogicOp, Ltl, Model, Pick};
use faultweave_safety::verify::{Options, Report, Verdict, verify};
use faultweave_search::{Doubt, Limits};

/// A run that repeats its steps from number `start` on, as each move and the configuration after it.
struct Lasso<'a> {
    steps: Vec<(&'a Move, &'a Config)>,
    start: usize,
}

impl Lasso<'_> {
    fn is_fair(&self, model: &Model) -> bool {
        let cycle = &self.steps[self.start..];
        cycle.iter().any(|(action, _)| **action == Move::Tick)
            && model.channels.indices().all(|c| {
                cycle
                    .iter()
                    .any(|(action, after)| **action == Move::Deliver(c) || after.channels[c].is_empty())
            })
    }

    /// The truth of `formula` at each step, straight from its definition.
    fn truth(&self, formula: &Ltl) -> Vec<bool> {
        let next = |at: usize| if at + 1 == self.steps.len() { self.start } else { at + 1 };
        let future = |at| std::iter::successors(Some(at), move |&at| Some(next(at))).take(self.steps.len());
        let each = |holds: &dyn Fn(usize) -> bool| (0..self.steps.len()).map(holds).collect();
        match formula {
            Ltl::Atom(node) => each(&|at| self.steps[at].1.nodes[*node].value),
            Ltl::Not(a) | Ltl::Next(a) | Ltl::Always(a) | Ltl::Eventually(a) => {
                let a = self.truth(a);
                each(&|at| match formula {
                    Ltl::Not(_) => !a[at],
                    Ltl::Next(_) => a[next(at)],
                    Ltl::Always(_) => future(at).all(|later| a[later]),
                    _ => future(at).any(|later| a[later]),
                })
            }
            Ltl::Logic(_, a, b) | Ltl::Until(a, b) => {
                let (a, b) = (self.truth(a), self.truth(b));
                each(&|at| match formula {
                    Ltl::Logic(LogicOp::And, ..) => a[at] && b[at],
                    Ltl::Logic(LogicOp::Or, ..) => a[at] || b[at],
                    Ltl::Logic(LogicOp::Implies, ..) => !a[at] || b[at],
                    _ => future(at).find(|&later| b[later] || !a[later]).is_some_and(|end| b[end]),
                })
            }
        }
    }
}

/// Visits the fair looping runs with at most `faults` faults, shortest first, up to a fixed number of paths.
fn each_lasso<'a>(model: &Model, oracle: &'a Oracle, faults: usize, mut visit: impl FnMut(&Lasso<'a>)) {
    let mut paths = vec![Vec::<(&Move, usize)>::new()];
    for at in 0..6000 {
        let Some(path) = paths.get(at).cloned() else { return };
        let end = path.last().map_or(0, |&(_, config)| config);
        for start in (1..path.len()).filter(|&start| path[start - 1].1 == end) {
            let lasso = Lasso {
                steps: path
                    .iter()
                    .map(|&(action, to)| (action, oracle.configs[to].as_ref().unwrap()))
                    .collect(),
                start,
            };
            if lasso.is_fair(model) {
                visit(&lasso);
            }
        }
        for step in &oracle.steps[end] {
            let longer = Vec::from_iter(path.iter().copied().chain(step.to.map(|to| (&step.action, to))));
            let injected = std::collections::BTreeSet::from_iter(
                longer.iter().map(|step| step.0).filter(|it| matches!(it, Move::Inject(_))),
            );
            paths.extend(
                (step.to.is_some() && injected.len() <= faults && paths.len() < 6000).then_some(longer),
            );
        }
    }
}

#[test]
fn verdicts_agree_with_a_naive_evaluation_of_looping_runs() {
    let (mut violated, mut lassos) = (0, 0);
    for text in (0..120).map(|seed| spec(seed, &Features::with_additions().with(Feature::Ltl))) {
        let model = compile(&text);
        let Some(oracle) = Oracle::new(&model, &[], 20_000) else { continue };
        let (report, interp) =
            (verify(&model, &Options::default(), &Limits::default()), Interpreter::new(&model));
        for property in &model.properties {
            let faults = property.claim.tolerates.unwrap_or(0) as usize;
            match verdict(&report, &format!("property:{}", property.claim.name)) {
                Verdict::Violated(violation) => {
                    let (trace, start) = (violation.trace.as_ref().unwrap(), violation.loop_start.unwrap());
                    let configs: Vec<_> = interp.replay(trace).map(|outcome| outcome.end.unwrap()).collect();
                    assert_eq!(
                        configs[start - 1],
                        configs[configs.len() - 1],
                        "the run does not loop\n{text}"
                    );
                    let lasso = Lasso {
                        steps: trace.steps.iter().map(|(action, _)| action).zip(&configs).collect(),
                        start,
                    };
                    assert!(
                        lasso.is_fair(&model)
                            && !lasso.truth(&property.formula)[0]
                            && trace.faults().len() <= faults,
                        "{text}"
                    );
                    violated += 1;
                }
                Verdict::Holds => each_lasso(&model, &oracle, faults, |lasso| {
                    assert!(
                        lasso.truth(&property.formula)[0],
                        "{} does not hold\n{text}",
                        property.claim.name
                    );
                    lassos += 1;
                }),
                Verdict::Unknown(it) if matches!(it.doubt, Doubt::Masked(_)) => {
                    assert!(
                        oracle.shortest(!0, Some(faults as u32), |step| step.to.is_none()).is_some(),
                        "{text}"
                    )
                }
                other => panic!("{other:?}\n{text}"),
            }
        }
    }
    assert!(violated >= 20 && lassos >= 1000, "{violated} violations, {lassos} runs");
}

fn verdict<'a>(report: &'a Report, id: &str) -> &'a Verdict {
    &report.checks.iter().find(|check| check.id.to_string() == id).unwrap().verdict
}

fn moves(model: &Model, verdict: &Verdict) -> Vec<String> {
    let Verdict::Violated(violation) = verdict else { panic!("{verdict:?}") };
    violation
        .trace
        .as_ref()
        .unwrap()
        .steps
        .iter()
        .skip(1)
        .map(|(action, _)| model.show_move(action))
        .collect()
}

#[test]
fn liveness_finds_a_machine_that_is_stuck_while_another_goes_on() {
    let model = compile(
        "input flip  input jam  input retire
         machine Lamp { initial state Off { on flip -> On } state On { on flip -> Off } }
         machine Door { initial state Free { on jam if Lamp is On -> Jammed } state Jammed }
         machine Clerk { initial state Busy { on retire -> Gone } final state Gone }",
    );
    let report = verify(&model, &Options { liveness: true, ..Options::default() }, &Limits::default());
    ["deadlock", "stuck:Lamp", "stuck:Clerk"]
        .iter()
        .for_each(|id| assert_eq!(*verdict(&report, id), Verdict::Holds));
    assert_eq!(moves(&model, verdict(&report, "stuck:Door")), ["flip", "jam"]);
    assert_eq!(moves(&model, verdict(&report, "reversible")), ["retire"]);

    let model = compile(
        "input flip  machine Lamp { initial state Off { on flip -> On } state On { on flip -> Off } }",
    );
    assert_eq!(
        *verdict(
            &verify(&model, &Options { liveness: true, ..Options::default() }, &Limits::default()),
            "reversible"
        ),
        Verdict::Holds
    );
}

#[test]
fn unspecified_pairs_are_those_that_can_occur_and_that_nothing_settles() {
    let model = compile(
        "input open  input close while Door is Open  input lock(code: 0..1)  input knock
         machine Door {
           initial state Closed { on open -> Open  on lock(code) if code == 1 -> Locked }
           state Open { on close -> Closed  ignore lock }
           state Locked { on lock -> Closed }
         }",
    );
    let report = verify(&model, &Options { unspecified: true, ..Options::default() }, &Limits::default());
    let found = report.unspecified.iter().map(|pair| {
        (model.state_name(pair.state), pair.event(&model), pair.guarded, pair.trace.steps.len() - 1)
    });
    let expected = [
        ("Door.Open".into(), "open", false, 2),
        ("Door.Locked".into(), "open", false, 2),
        ("Door.Closed".into(), "lock", true, 1),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn dead_parts_and_empty_responses_are_warnings() {
    let model = compile(
        "tick 1s  input go
         machine M { initial state A { on go if active(f) -> B  on go if false -> C } final state B  final state C }
         fault f permanent
         response R = when M is B then M is A within 1s",
    );
    let report = verify(&model, &Options::default(), &Limits::default());
    assert_eq!(
        Vec::from_iter(report.warnings.iter().map(|it| it.id.to_string())),
        ["vacuous:R", "unreached:state:M.C", "unreached:transition:M.A#2"]
    );
}

#[test]
fn a_property_does_not_hold_for_lack_of_endless_runs() {
    let check = |stuck: &str, formula: &str| {
        let model = compile(&format!(
            "tick 1s  input go  input crash
             machine M {{ var x: 0..1 = 1
               initial state A {{ on go -> B  on crash {{ x += 1 }} }}  state B {{ {stuck} }} }}
             property P = {formula}"
        ));
        verdict(&verify(&model, &Options::default(), &Limits::default()), "property:P").clone()
    };
    let masked = check("every 1s { x += 1 }", "always(M is A)");
    assert!(matches!(masked, Verdict::Unknown(it) if matches!(it.doubt, Doubt::Masked(_))));
    assert!(matches!(check("", "always(M is A)"), Verdict::Violated(_)));
    assert_eq!(check("", "always(M is B => next(M is B))"), Verdict::Holds);
}

/// The spec with a reading from 0 to `most`, on which each condition of a claim seems to depend.
fn with_noise(text: &str, most: u32) -> Model {
    let mut model = compile(&format!(
        "{text}\ninput hum(n: 0..{most})
         machine Hum {{ var level: 0..{most} = 0  initial final state S {{ on hum(n) {{ level = n }} }} }}"
    ));
    let (level, ty) = (model.vars.last_idx(), model.vars.last().unwrap().ty.clone());
    let level = Expr { ty, ..Expr::condition(ExprKind::Var(Pick::One(level))) };
    for node in model.nodes.iter_mut().filter(|node| node.tree.is_none()) {
        if let Gate::Condition(condition) = &mut node.gate {
            *condition = condition.clone().and(Expr::binary(BinaryOp::Ge, level.clone(), Expr::integer(0)));
        }
    }
    model
}

/// How often the checks whose ids begin with one of `kinds` hold, are violated and are unknown with wide data. None
/// may differ from its verdict with narrow data, which has a graph.
fn tally_with_wide_data(texts: impl Iterator<Item = String>, kinds: &[&str], liveness: bool) -> [usize; 3] {
    let (options, mut counts) = (Options { liveness, budget: Some(4_000_000), ..Options::default() }, [0; 3]);
    for text in texts {
        let [narrow, wide] =
            [1, 1 << 20].map(|most| verify(&with_noise(&text, most), &options, &Limits::default()));
        let is_meant = |id: &str| kinds.iter().any(|kind| id.starts_with(kind));
        for check in wide.checks.iter().filter(|check| is_meant(&check.id.to_string())) {
            match (verdict(&narrow, &check.id.to_string()), &check.verdict) {
                (Verdict::Unknown(_), _) => {}
                (Verdict::Holds, Verdict::Holds) => counts[0] += 1,
                (Verdict::Violated(_), Verdict::Violated(_)) => counts[1] += 1,
                (_, Verdict::Unknown(_)) => counts[2] += 1,
                (narrow, wide) => panic!("{}: {narrow:?}, but {wide:?}\n{text}", check.id),
            }
        }
    }
    counts
}

#[test]
fn a_property_has_the_same_verdict_where_wide_data_leave_no_graph() {
    let texts = (0..60).map(|seed| spec(seed, &Features::with_additions().with(Feature::Ltl)));
    let [holds, violated, unknown] = tally_with_wide_data(texts, &["property"], false);
    assert!(holds >= 8 && violated >= 8 && 8 * unknown <= holds + violated, "{holds}, {violated}, {unknown}");
}

#[test]
fn liveness_has_the_same_verdicts_where_wide_data_leave_no_graph() {
    let texts = generated(40).map(|(text, _)| text);
    let [holds, violated, unknown] = tally_with_wide_data(texts, &["stuck", "reversible"], true);
    assert!(
        holds >= 20 && violated >= 10 && 8 * unknown <= holds + violated,
        "{holds}, {violated}, {unknown}"
    );
}

#[test]
fn a_long_timer_and_a_channel_without_a_deadline_still_answer_a_request() {
    let check = |on_reading: &str| {
        let model = compile(&format!(
            "tick 10ms  input reading(level: 0..1000000)  channel bus(1)  message alarm via bus
             machine Sensor {{
               initial state Calm {{ on reading(level) if level > 900000 -> Worried }}
               state Worried {{ after 20min -> Told {{ send alarm }}  {on_reading} }}
               final state Told
             }}
             machine Horn {{ initial state Off {{ on alarm -> On }}  final state On }}
             property P = always(Sensor is Worried => eventually(Horn is On))"
        ));
        verdict(&verify(&model, &Options::default(), &Limits::default()), "property:P").clone()
    };
    assert_eq!(check(""), Verdict::Holds);
    assert!(matches!(check("on reading(level) if level == 77 -> Worried"), Verdict::Violated(_)));
}
