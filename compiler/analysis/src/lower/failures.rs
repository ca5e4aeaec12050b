//! Failure tables and mitigations.

use std::ops::Range;

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_model::ir::{self, Figure, Rule, Severity};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxNode, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{STATE, wanted};
use super::paths::{FAULT, MACHINE};
use super::{Lowerer, Scope, name_range, quote};
use crate::limits::MAX_RETRIES;
use crate::system::reachability::reachable;
use crate::{Kind, Member, Usage, members};

/// The fields of a failure.
pub const FIELDS: [&str; 15] = [
    "fault",
    "severity",
    "rate",
    "ratio",
    "loss",
    "applies",
    "mitigation",
    "traces",
    "detected",
    "safe",
    "item",
    "effect",
    "cause",
    "note",
    "cost",
];

/// The severities of a failure, worst first.
pub const SEVERITIES: [(&str, Severity); 4] = [
    ("catastrophic", Severity::Catastrophic),
    ("critical", Severity::Critical),
    ("marginal", Severity::Marginal),
    ("negligible", Severity::Negligible),
];

/// The fields of a row by name.
struct Row(FxHashMap<&'static str, ast::Field>);

impl Row {
    fn value(&self, field: &str) -> Option<Expr> {
        self.0.get(field)?.child()
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn table(&mut self, node: &SyntaxNode) {
        let (name, span) = self.named(node);
        let table = ir::Table {
            name,
            title: node.title(),
            mission_ms: self.milliseconds(node.after("mission")),
            span,
        };
        let table = self.model.tables.push(table);
        // The shares of each item's rate that its modes have taken so far.
        let mut shares = FxHashMap::<String, f64>::default();
        for row in node.items::<ast::Failure>() {
            self.grow(1);
            let failure = self.failure(&row, table);
            if let Some((item, ratio)) = failure.item.clone().zip(failure.ratio) {
                let share = shares.entry(item.clone()).or_default();
                if *share <= 1.001 && *share + ratio > 1.001 {
                    self.finding(
                        Code::FiguresDisagree,
                        name_range(&row),
                        format!("with this one, the ratios of the item {item:?} add up to more than 1"),
                    );
                }
                *share += ratio;
            }
            self.model.failures.push(failure);
        }
    }

    fn fields(&mut self, node: &ast::Failure) -> Row {
        let (mut row, mut all_known) = (FxHashMap::default(), true);
        for field in node.items::<ast::Field>() {
            let written = field.keyword();
            let place = field.tokens().next().map_or(field.range(), |it| it.text_range());
            let Some(name) = FIELDS.into_iter().find(|it| *it == written) else {
                let error = &mut self
                    .finding(Code::BadField, place, format!("a failure has no field `{written}`"))
                    .diagnostic;
                match near_miss(written, FIELDS) {
                    Some(meant) => error.suggest(place.into(), meant),
                    None => error.help(format!("the fields are {}", listed(FIELDS, "and"))),
                };
                all_known = false;
                continue;
            };
            if let Some(second) =
                field.children::<Expr>().nth(1).filter(|_| !matches!(name, "applies" | "traces"))
            {
                self.report(Code::BadField, &second, format!("`{name}` takes one value"));
            }
            match field.clause("within") {
                Some(within) if name != "safe" => {
                    _ = self.report(Code::BadField, &within, "only `safe` takes `within`")
                }
                None if name == "safe" => {
                    _ = self.report(
                        Code::BadField,
                        &field,
                        "`safe` needs a time: `safe: CONDITION within DURATION`",
                    )
                }
                _ => {}
            }
            if let Some(first) = row.insert(name, field.clone()) {
                self.finding(
                    Code::DuplicateName,
                    place,
                    format!("this failure already has the field `{name}`"),
                )
                .diagnostic
                .label(first.range().into(), "the first is here");
            }
        }
        if !row.contains_key("fault") && all_known && !self.damaged() {
            self.finding(
                Code::MissingPart,
                name_range(node),
                format!("the failure `{}` names no fault", self.named(node).0),
            )
            .diagnostic
            .help("add `fault: NAME`");
        }
        Row(row)
    }

    fn failure(&mut self, node: &ast::Failure, table: ir::TableId) -> ir::Failure {
        let row = self.fields(node);
        let (name, span) = self.named(node);
        let list = |field| row.0.get(field).map(|it| it.children::<Expr>().collect::<Vec<_>>());
        let mitigation =
            self.named_item(row.value("mitigation"), wanted("mitigation", &[Kind::Mitigation]), Usage::Read);
        let requirement = wanted("requirement", &[Kind::Requirement]);
        let traces: Vec<_> = list("traces")
            .into_iter()
            .flatten()
            .filter_map(|it| self.named_item(Some(it), requirement, Usage::Read))
            .collect();
        let failure = ir::Failure {
            name,
            title: node.title(),
            table,
            fault: row.value("fault").and_then(|it| self.one_fault(it)).unwrap_or(0.into()),
            severity: row.value("severity").and_then(|it| self.severity(&it)),
            rate: self.rate(row.value("rate")),
            ratio: self.fraction(row.value("ratio"), "a ratio"),
            loss: self.fraction(row.value("loss"), "a probability of loss"),
            cost: row.value("cost").and_then(|it| self.cost(&it)),
            applies: list("applies").map(|paths| self.applies(&paths)),
            mitigation: mitigation.map(|it| self.item_id(it)),
            detected: row.value("detected").map(|it| self.observer(Some(it))),
            safe: row.0.get("safe").map(|it| (self.observer(it.child()), self.duration(it.after("within")))),
            item: self.text(row.value("item")),
            effect: self.text(row.value("effect")),
            cause: self.text(row.value("cause")),
            note: self.text(row.value("note")),
            traces: traces.into_iter().map(|it| self.item_id(it)).collect(),
            span,
        };
        if let (Some(rate), Some(place), Some(fault)) = (failure.rate, row.value("rate"), row.value("fault"))
        {
            self.lint_figure(&place, Figure::Rate(rate * failure.ratio.unwrap_or(1.0)), &fault);
        }
        failure
    }

    fn one_fault(&mut self, path: Expr) -> Option<ir::FaultId> {
        if let Expr::Member(_) = path {
            return self.external_event(&path);
        }
        let head = self.head(Some(path), FAULT)?;
        let instances = self.instances(&head, FAULT, Usage::Read)?;
        let fault = instances.0;
        let instance = self.one_instance(&head, instances)?;
        Some(self.id(fault.symbol(self.db), instance))
    }

    fn severity(&mut self, expr: &Expr) -> Option<Severity> {
        let (written, names) = (quote(expr), SEVERITIES.map(|(name, _)| name));
        let severity = SEVERITIES.into_iter().find(|(name, _)| *name == written);
        if severity.is_none() {
            let error = self.report(Code::BadField, expr, format!("`{written}` is not a severity"));
            match near_miss(&written, names) {
                Some(meant) => error.suggest(expr.range().into(), meant),
                None => error.help(format!("a failure is {}", listed(names, "or"))),
            };
        }
        severity.map(|(_, severity)| severity)
    }

    fn cost(&mut self, expr: &Expr) -> Option<(f64, f64)> {
        let (Expr::Range(_), (least, greatest)) = (expr, expr.operands()) else {
            return self.real(Some(expr.clone()), "a cost").map(|cost| (cost, cost));
        };
        let cost = self.real(least, "a cost").zip(self.real(greatest, "a cost"))?;
        if cost.0 > cost.1 {
            self.report(Code::BadFigure, expr, "the least cost comes first");
        }
        Some(cost)
    }

    fn text(&mut self, expr: Option<Expr>) -> Option<String> {
        let text = expr.as_ref()?.title();
        if text.is_none() {
            self.report(Code::BadField, &expr?, "this field takes text in double quotes");
        }
        text
    }

    fn applies(&mut self, paths: &[Expr]) -> Vec<ir::StateId> {
        let mut seen = FxHashSet::default();
        let states: Vec<_> = paths.iter().flat_map(|path| self.states(path).unwrap_or_default()).collect();
        states.into_iter().filter(|&state| seen.insert(state)).collect()
    }

    /// The states that `Machine.State` or `Machine.*` stands for.
    fn states(&mut self, path: &Expr) -> Option<Vec<ir::StateId>> {
        if !(matches!(path, Expr::Member(_)) && path.has("*")) {
            let (_, (_, instances), state) = self.machine_member(path, STATE, Usage::Read)?;
            return self.in_each_instance(&[state], instances);
        }
        let head = self.head(path.child(), MACHINE)?;
        let (machine, instances) = self.instances(&head, MACHINE, Usage::Read)?;
        let states = || members(self.db, machine).of(STATE.kinds);
        let parents: FxHashSet<_> = states().filter_map(|it| it.parent).collect();
        let leaves = Vec::from_iter(states().filter(|it| !parents.contains(&it.position)));
        self.in_each_instance(&leaves, instances)
    }

    fn in_each_instance(&mut self, states: &[&Member], instances: Range<usize>) -> Option<Vec<ir::StateId>> {
        self.grow(instances.len() * states.len() / 16).then_some(())?;
        Some(
            instances
                .flat_map(|instance| states.iter().map(move |it| (it, instance)))
                .map(|(it, instance)| self.id(&it.symbol, instance))
                .collect(),
        )
    }

    pub(super) fn mitigation(&mut self, node: &SyntaxNode) {
        let rule = node.child().and_then(|rule| self.rule(&rule)).unwrap_or(Rule::Stop);
        let machine = node.child::<ast::Body>().map(|_| {
            self.scopes.push(Scope { item: self.item, instance: 0 });
            self.machine(node, 0)
        });
        if machine.is_some() && self.recording && self.mistakes == 0 && !self.damaged() {
            self.must_end(name_range(node));
        }
        self.lint_unused(self.item.symbol(self.db), node);
        let (name, span) = self.named(node);
        self.model.mitigations.push(ir::Mitigation {
            name,
            title: node.title(),
            machine,
            alongside: node.has("alongside"),
            rule,
            span,
        });
    }

    fn must_end(&mut self, name: TextRange) {
        let members = members(self.db, self.item);
        let reached = reachable(members, self.facts.moves.iter());
        let finals: Vec<_> = members.of(STATE.kinds).filter(|it| it.is_final).collect();
        if !finals.iter().any(|it| reached[it.position]) {
            let why = if finals.is_empty() {
                "it has no `final` state"
            } else {
                "no transitions lead to a `final` state"
            };
            self.finding(
                Code::EndlessMitigation,
                name,
                format!("the mitigation `{}` never ends: {why}", self.item.name(self.db)),
            )
            .diagnostic
            .help("a test follows a mitigation until it is in a `final` state");
        }
    }

    fn rule(&mut self, rule: &ast::Rule) -> Option<Rule> {
        let mut state = || {
            let (head, instances, state) = self.machine_member(&rule.child()?, STATE, Usage::Read)?;
            let instance = self.one_instance(&head, instances)?;
            Some(self.id(&state.symbol, instance))
        };
        Some(match rule.keyword() {
            "resume" => Rule::Resume,
            "internal" => Rule::Internal,
            "rollback" => Rule::Rollback { to: state()?, stop: rule.has("and") },
            "rollforward" => Rule::Rollforward(state()?),
            "deferred" => Rule::Deferred(state()?),
            "retry" => Rule::Retry(self.count(rule.child(), "the number of retries", 1..=MAX_RETRIES)?),
            _ => Rule::Stop,
        })
    }
}
