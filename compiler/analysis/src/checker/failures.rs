//! Failure tables and mitigations.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_model::ir::{self, Figure, IdKind, Rule, Severity};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxNode, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{REQUIREMENT, STATE, wanted};
use super::paths::MACHINE;
use super::selection::Access;
use super::{Checker, Entity, name_range, quote};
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

impl<'db> Checker<'db> {
    pub(super) fn table(&mut self, node: &SyntaxNode) {
        let (name, span) = self.named(node);
        let table = ir::Table {
            name,
            title: node.title(),
            mission_ms: self.milliseconds(node.after("mission")),
            span,
        };
        let position = self.model.tables.push(table);
        let table = self.own_id(position);
        // The shares of each item's rate that its modes have taken so far. The rows of an array are of different items.
        let mut shares = FxHashMap::<(String, usize), f64>::default();
        for row in node.items::<ast::Failure>() {
            self.for_elements(row.syntax(), |this, element, name| {
                this.grow(1);
                let failure = this.failure(&row, name, table);
                if let Some((item, ratio)) = failure.item.clone().zip(failure.ratio) {
                    let share = shares.entry((item.clone(), element)).or_default();
                    if *share <= 1.001 && *share + ratio > 1.001 {
                        this.finding(
                            Code::FiguresDisagree,
                            name_range(&row),
                            format!("with this one, the ratios of the item {item:?} add up to more than 1"),
                        );
                    }
                    *share += ratio;
                }
                this.model.failures.push(failure);
            });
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

    fn failure(&mut self, node: &ast::Failure, name: String, table: ir::TableId) -> ir::Failure {
        let (row, span) = (self.fields(node), self.named(node).1);
        let list = |field| row.0.get(field).map(|it| it.children::<Expr>().collect::<Vec<_>>());
        let mitigation = row
            .value("mitigation")
            .and_then(|it| self.one_id(it.syntax(), wanted("mitigation", &[Kind::Mitigation]), Usage::Read));
        let traces = list("traces")
            .into_iter()
            .flatten()
            .filter_map(|it| self.one_id(it.syntax(), REQUIREMENT, Usage::Read))
            .collect();
        let faults = row.value("fault").and_then(|it| self.faults(it.syntax(), Usage::Read, Access::One));
        let fault = faults.map(|(faults, symbol)| self.pick_fault(faults, symbol).options()[0]);
        let failure = ir::Failure {
            name,
            title: node.title(),
            table,
            fault: fault.unwrap_or(0.into()),
            severity: row.value("severity").and_then(|it| self.severity(&it)),
            rate: self.rate(row.value("rate")),
            ratio: self.fraction(row.value("ratio"), "a ratio"),
            loss: self.fraction(row.value("loss"), "a probability of loss"),
            cost: row.value("cost").and_then(|it| self.cost(&it)),
            applies: list("applies").map(|paths| self.applies(&paths)),
            mitigation,
            detected: row.value("detected").map(|it| self.observer(Some(it))),
            safe: row.0.get("safe").map(|it| (self.observer(it.child()), self.duration(it.after("within")))),
            item: self.text(row.value("item")),
            effect: self.text(row.value("effect")),
            cause: self.text(row.value("cause")),
            note: self.text(row.value("note")),
            traces,
            span,
        };
        if let (Some(rate), Some(place), Some(fault)) = (failure.rate, row.value("rate"), fault) {
            self.lint_figure(&place, Figure::Rate(rate * failure.ratio.unwrap_or(1.0)), fault);
        }
        failure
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
            let (state, machines) = self.machine_member(path.syntax(), (STATE, Usage::Read), Access::Each)?;
            return self.in_each_instance(&[state], &machines);
        }
        let machines = self.instances(&path.syntax().first_child()?, (MACHINE, Usage::Read), Access::Each)?;
        let states = || members(self.db, machines[0].item).of(STATE.kinds);
        let parents: FxHashSet<_> = states().filter_map(|it| it.parent).collect();
        let leaves = Vec::from_iter(states().filter(|it| !parents.contains(&it.position)));
        self.in_each_instance(&leaves, &machines)
    }

    fn in_each_instance(&mut self, states: &[&Member], machines: &[Entity<'db>]) -> Option<Vec<ir::StateId>> {
        self.grow(machines.len() * states.len() / 16).then_some(())?;
        let each = machines.iter().flat_map(|&machine| states.iter().map(move |state| (machine, state)));
        Some(each.map(|(machine, state)| self.id(machine, &state.symbol)).collect())
    }

    pub(super) fn mitigation(&mut self, node: &SyntaxNode) {
        let rule = node.child().and_then(|rule| self.rule(&rule)).unwrap_or(Rule::Stop);
        let machine = node.child::<ast::Body>().map(|_| {
            self.scopes.push(self.own());
            self.machine(node)
        });
        if machine.is_some() && self.recording && self.mistakes == 0 && !self.damaged() {
            self.must_end(name_range(node));
        }
        self.lint_unused(self.item.symbol(self.db), node);
        let (name, span) = self.named(node);
        self.export_item(IdKind::Mitigation, 0_usize);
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
            let (state, machines) =
                self.machine_member(&rule.syntax().first_child()?, (STATE, Usage::Read), Access::One)?;
            Some(self.id(machines[0], &state.symbol))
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
