//! Fault trees.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{counted, listed, near_miss};
use faultweave_model::ir::{self, Gate, NodeId};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxNode, TextRange};

use super::names::{Found, wanted};
use super::paths::NODE;
use super::{Context, Lowerer, Scope, name_range, quote};
use crate::facts::{Definition, Guess};
use crate::graph::Cost;
use crate::item::has_machines;
use crate::limits::with_stack;
use crate::link::top_of;
use crate::{Kind, Symbol, Usage};

/// The gates of a fault tree.
pub const GATES: [&str; 11] =
    ["and", "or", "not", "xor", "atleast", "inhibit", "pand", "held", "within", "latched", "total"];

impl Lowerer<'_, '_> {
    pub(super) fn tree(&mut self, node: &SyntaxNode) {
        let (top, mut first_top) = (top_of(self.item.symbol(self.db)), None);
        for member in node.items::<ast::TreeNode>() {
            self.grow(1);
            let symbol = match member.keyword() {
                "event" => self.member_symbol(Kind::Event, &member),
                "top" => top.clone(),
                _ => self.member_symbol(Kind::Gate, &member),
            };
            let gate = if member.keyword() == "event" {
                self.event(&member)
            } else {
                self.gate(&member, symbol.clone())
            };
            let (name, span) =
                if symbol == top { ("top".into(), self.span(&member)) } else { self.named(&member) };
            if symbol != top {
                self.lint_unused(&symbol, &member);
            } else if let Some(first) = first_top.replace(member.range()) {
                self.report(Code::DuplicateName, &member, "this tree already has a `top`")
                    .label(first.into(), "the first is here");
            }
            let figure = self.figure(&member);
            self.lint_event_figure(&member, figure);
            if let (Some(gate), Some(_)) = (gate, self.layout) {
                let (id, tree): (NodeId, _) = (self.id(&symbol, 0), Some(self.item_id(self.item)));
                self.model.nodes[id] =
                    ir::Node { name: Some(name), title: member.title(), tree, gate, figure, span };
            }
        }
        if first_top.is_none() && !self.damaged() {
            self.finding(
                Code::MissingPart,
                name_range(node),
                format!("the tree `{}` has no `top`", top.name),
            )
            .diagnostic
            .help("say what makes it true, as in `top = or(a, b)`");
        }
        let explains = node.clause("explains").and_then(|it| it.child::<ast::NameRef>());
        if self.resolve_item(explains.clone(), wanted("hazard", &[Kind::Hazard, Kind::Tree]), Usage::Read)
            == Some(self.item)
            && let Some(name) = explains
        {
            self.report(Code::Cycle, &name, "a tree cannot explain itself");
        }
        let tree = ir::Tree { claim: self.claim(node), top: self.id(&top, 0), explains: None };
        self.model.trees.push(tree);
    }

    fn event(&mut self, node: &ast::TreeNode) -> Option<Gate> {
        if let Some(binding) = node.clause("=") {
            return Some(Gate::Condition(self.observed_condition(binding.child(), Context::Event, true)));
        }
        let (name, span) = self.named(node);
        if !node.has("external") && !self.damaged() && has_machines(self.db, self.system) {
            let title = node.tokens().nth(1).map(|it| it.text_range());
            let end = TextRange::empty(title.unwrap_or_else(|| name_range(node)).end());
            let finding = self.finding(
                Code::UnboundEvent,
                name_range(node),
                format!("the event `{name}` is not bound to the machines"),
            );
            finding.guess = Some(Guess::Binding(name.as_str().into(), end));
            finding.diagnostic
                .help("say when it is true with `= CONDITION`, or mark it `external` if it lies outside the model")
                .fix("Mark it `external`", end.into(), " external");
        }
        let fault = ir::Fault {
            name: format!("{}.{name}", self.item.name(self.db)),
            title: node.title(),
            transient: true,
            external: true,
            possible: None,
            effects: Vec::new(),
            figure: self.layout.and_then(|_| self.figure(node)),
            span,
        };
        Some(Gate::Basic(self.model.faults.push(fault)))
    }

    fn gate(&mut self, node: &ast::TreeNode, symbol: Symbol) -> Option<Gate> {
        let formula = node.after("=")?.unbracketed();
        let gate = self.frame(|this| this.formula(&formula));
        let reads = std::mem::take(&mut self.reads);
        self.facts.definitions.push(Definition {
            of: (symbol, Some(0)),
            reads,
            cost: Cost::default(),
            stacks: false,
            range: name_range(node),
        });
        gate
    }

    fn formula(&mut self, formula: &Expr) -> Option<Gate> {
        let symbol = match formula {
            Expr::Call(_) => return with_stack(|| self.operator(formula)),
            Expr::NameExpr(_) => {
                self.scopes.push(Scope { item: self.item, instance: 0 });
                let found = self.resolve(
                    &formula.child()?,
                    wanted("gate, event or tree", &[Kind::Gate, Kind::Event, Kind::Tree]),
                    Usage::Read,
                );
                self.scopes.pop();
                if found.is_none() {
                    self.offer_event(formula);
                }
                match found? {
                    Found::Item(tree) => top_of(tree.symbol(self.db)),
                    member => self.symbol(member).clone(),
                }
            }
            Expr::Member(_) => {
                let tree = self.named_item(formula.child(), wanted("tree", &[Kind::Tree]), Usage::Read)?;
                let name = self.member_name(formula)?;
                self.resolve_member(tree, &name, NODE, Usage::Read)?.symbol.clone()
            }
            Expr::Error(_) => return None,
            _ => {
                let help = match formula.keyword() {
                    "&&" | "||" | "!" => "gates are written `and(a, b)`, `or(a, b)` and `not(a)`",
                    _ => "bind an `event` to this condition, and name the event here",
                };
                self.report(
                    Code::BadGate,
                    formula,
                    format!("`{}` is neither a gate nor the name of a node", quote(formula)),
                )
                .help(help);
                return None;
            }
        };
        let id = self.id(&symbol, 0);
        self.reads.push(((symbol, Some(0)), formula.range()));
        Some(Gate::Same(id))
    }

    /// Adds to the last diagnostic a fix that declares the event `name`.
    fn offer_event(&mut self, name: &Expr) {
        let Some(node) = name.syntax().ancestors().find_map(ast::TreeNode::cast) else { return };
        let indent = super::lints::indentation(node.syntax()).unwrap_or_else(|| "  ".into());
        let (place, name) = (TextRange::empty(node.range().end()), name.syntax());
        self.last().fix(
            format!("Create the event `{name}`"),
            place.into(),
            format!("\n{indent}event {name} external"),
        );
    }

    /// The node of a gate's input.
    fn input(&mut self, formula: &Expr) -> NodeId {
        self.grow(1);
        match self.formula(&formula.unbracketed()) {
            Some(Gate::Same(id)) => id,
            Some(gate) => {
                let (tree, span) = (Some(self.item_id(self.item)), self.span(formula));
                self.model.nodes.push(ir::Node { name: None, title: None, tree, gate, figure: None, span })
            }
            None => 0.into(),
        }
    }

    fn operator(&mut self, call: &Expr) -> Option<Gate> {
        self.no_filter(call);
        let callee = call.child::<Expr>()?;
        let arguments = call.arguments().collect::<Vec<_>>();
        let name = quote(&callee);
        let (has_parameter, allowed, usage) = match name.as_str() {
            "and" | "or" | "pand" => (false, 1..=usize::MAX, "F, .."),
            "not" | "latched" => (false, 1..=1, "F"),
            "xor" => (false, 2..=2, "F, F"),
            "inhibit" => (false, 2..=2, "F, CONDITION"),
            "atleast" => (true, 2..=usize::MAX, "K, F, .."),
            "held" | "within" | "total" => (true, 2..=2, "DURATION, F"),
            _ => {
                let error = self.report(Code::BadGate, &callee, format!("there is no gate `{name}`"));
                match near_miss(&name, GATES) {
                    Some(meant) => error.suggest(callee.range().into(), meant),
                    None => error.help(format!("the gates are {}", listed(GATES, "and"))),
                };
                return None;
            }
        };
        let is_node = |it: &Expr| {
            it.as_name().is_some_and(|name| {
                crate::members(self.db, self.item).get(name.text(), NODE.kinds).is_some()
                    && self.find(name.text(), |kind| kind == Kind::Const).is_none()
            })
        };
        if !allowed.contains(&arguments.len()) || has_parameter && is_node(&arguments[0]) {
            self.report(Code::BadGate, call, format!("this gate is written `{name}({usage})`"));
            return None;
        }
        let formulas = &arguments[usize::from(has_parameter)..];
        self.lint_repeated_inputs(formulas);
        let inputs: Vec<_> = formulas.iter().map(|it| self.input(it)).collect();
        let parameter = arguments.first().cloned();
        Some(match name.as_str() {
            "and" => Gate::And(inputs),
            "or" => Gate::Or(inputs),
            "pand" => Gate::Pand(inputs),
            "not" => Gate::Not(inputs[0]),
            "latched" => Gate::Latched(inputs[0]),
            "xor" => Gate::Xor(inputs[0], inputs[1]),
            "inhibit" => Gate::Inhibit(inputs[0], inputs[1]),
            "held" => Gate::Held(self.duration(parameter), inputs[0]),
            "within" => Gate::Within(self.duration(parameter), inputs[0]),
            "total" => Gate::Total(self.duration(parameter), inputs[0]),
            _ => {
                let needed = self.integer(parameter)?;
                if !(1..=inputs.len() as i64).contains(&needed) {
                    let how = if needed < 1 { "always" } else { "never" };
                    let message = format!(
                        "this gate asks for {needed} of its {}, so it is {how} true",
                        counted(inputs.len(), "input")
                    );
                    self.report(Code::BadGate, &arguments[0], message);
                }
                Gate::AtLeast(needed as u32, inputs)
            }
        })
    }
}
