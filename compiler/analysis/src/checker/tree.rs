//! Fault trees.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{counted, listed, near_miss};
use faultweave_model::ir::{self, Gate, IdKind, NodeId};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxNode, TextRange};

use super::names::{Found, Wanted, wanted};
use super::paths::{Head, NODE, TREE};
use super::selection::{Access, Selection};
use super::{Checker, Context, Entity, name_range, quote};
use crate::facts::{Definition, Guess, Read};
use crate::graph::Cost;
use crate::item::has_machines;
use crate::limits::with_stack;
use crate::path::Step;
use crate::{Kind, Symbol, Usage};

const INPUT: Wanted = wanted("gate, event or tree", &[Kind::Gate, Kind::Event, Kind::Tree]);

/// The gates of a fault tree.
pub const GATES: [&str; 11] =
    ["and", "or", "not", "xor", "atleast", "inhibit", "pand", "held", "within", "latched", "total"];

impl<'db> Checker<'db> {
    /// Adds the instance of the item that is being checked. Its top has the symbol of the tree.
    pub(super) fn tree(&mut self, node: &SyntaxNode) {
        let (top, mut first_top) = (self.item.symbol(self.db), None);
        for member in node.items::<ast::TreeNode>() {
            let symbol = match member.keyword() {
                "event" => self.member_symbol(Kind::Event, &member),
                "top" => top.clone(),
                _ => self.member_symbol(Kind::Gate, &member),
            };
            self.for_elements(member.syntax(), |this, element, name| {
                this.tree_node(&member, (&symbol, element), name)
            });
            if symbol != *top {
                self.lint_unused(&symbol, &member);
            } else if let Some(first) = first_top.replace(member.range()) {
                self.report(Code::DuplicateName, &member, "this tree already has a `top`")
                    .label(first.into(), "the first is here");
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
        let path = node.clause("explains").and_then(|it| it.references().next());
        let hazard = path
            .as_ref()
            .and_then(|it| self.one(it, wanted("hazard", &[Kind::Hazard, Kind::Tree]), Usage::Read));
        if let Some(path) = path.filter(|_| hazard == Some(self.own())) {
            self.report(Code::Cycle, &path, "a tree cannot explain itself");
        }
        let explains = hazard.map(|it| self.item_id(it));
        let tree = ir::Tree { claim: self.claim(node), top: self.item_id(self.own()), explains };
        let position = self.model.trees.push(tree);
        self.export_item(IdKind::Tree, position);
    }

    /// Adds one element of a gate or an event, or the top.
    fn tree_node(&mut self, node: &ast::TreeNode, element: (&Symbol, usize), name: String) {
        self.grow(1);
        let figure = self.figure(node);
        let gate = match node.clause("=") {
            _ if node.keyword() != "event" => self.gate(node, element),
            Some(binding) => {
                Some(Gate::Condition(self.observed_condition(binding.child(), Context::Event, true)))
            }
            None => Some(self.basic_event(node, (element, &name), figure)),
        };
        let Some(gate) = gate else { return self.mistakes += 1 };
        self.lint_event_figure(node, figure, &gate);
        let (name, span) = if node.keyword() == "top" {
            ("top".into(), self.span(node))
        } else {
            (name, self.named(node).1)
        };
        let tree = Some(self.item_id(self.own()));
        let position = self.model.nodes.push(ir::Node {
            name: Some(name),
            title: node.title(),
            tree,
            gate,
            figure,
            span,
        });
        self.export(IdKind::Node, element, position);
    }

    /// An event that is not bound, with the fault that it acts as.
    fn basic_event(
        &mut self,
        node: &ast::TreeNode,
        (element, id): ((&Symbol, usize), &str),
        figure: Option<ir::Figure>,
    ) -> Gate {
        let (name, span) = self.named(node);
        if !node.has("external") && !self.damaged() && has_machines(self.db, self.system) {
            let title = node.tokens().nth(1).map(|it| it.text_range());
            let end = TextRange::empty(
                title
                    .or(node.child::<ast::ParamList>().map(|it| it.range()))
                    .unwrap_or_else(|| name_range(node))
                    .end(),
            );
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
            name: format!("{}.{id}", self.own_name()),
            title: node.title(),
            transient: true,
            external: true,
            possible: None,
            effects: Vec::new(),
            figure,
            span,
        };
        let position = self.model.faults.push(fault);
        self.export(IdKind::Fault, element, position);
        Gate::Basic(self.own_id(position))
    }

    fn gate(&mut self, node: &ast::TreeNode, (symbol, element): (&Symbol, usize)) -> Option<Gate> {
        let formula = node.after("=")?.unbracketed();
        let gate = self.frame(|this| this.formula(&formula));
        let (of, reads) =
            (self.path(Entity { element, ..self.own() }, symbol), std::mem::take(&mut self.reads));
        self.facts.definitions.push(Definition {
            of,
            reads,
            cost: Cost::default(),
            stacks: false,
            range: name_range(node),
        });
        gate
    }

    /// The nodes that a path names.
    fn nodes(&mut self, path: &Expr, access: Access) -> Option<Vec<NodeId>> {
        let db = self.db;
        let (nodes, symbol) = match self.step(path.syntax(), INPUT)? {
            Step { owner: Some(_), .. } if self.names_member(path.syntax()) => {
                let node = self.member_path(path.syntax(), [TREE, NODE], Usage::Read)?;
                (self.select_member(&node, access)?, &node.member.symbol)
            }
            Step { owner: Some(_), .. } => {
                let tree = self.head(path.syntax(), TREE, Usage::Read)?;
                (self.select(&tree, access)?, tree.item().symbol(db))
            }
            step => match self.resolve(&step.name, INPUT, Usage::Read) {
                Some(Found::Item(tree)) => {
                    (self.select(&Head::of(tree, step), access)?, tree.item.symbol(db))
                }
                Some(Found::Member(tree, node)) => {
                    (self.select_elements(Some(Selection::of(tree)), node, &step, access)?, &node.symbol)
                }
                _ => {
                    path.as_name().into_iter().for_each(|_| self.offer_event(path));
                    return None;
                }
            },
        };
        self.grow(nodes.options.len());
        let id = |node: Entity<'db>| {
            let read = Read::One(self.path(node, symbol));
            self.reads.push((read, path.range()));
            self.id(node, symbol)
        };
        Some(nodes.options.into_iter().map(id).collect())
    }

    fn formula(&mut self, formula: &Expr) -> Option<Gate> {
        match formula {
            Expr::Call(_) => return with_stack(|| self.operator(formula)),
            Expr::NameExpr(_) | Expr::Member(_) | Expr::Index(_) => {
                return Some(Gate::Same(self.nodes(formula, Access::One)?[0]));
            }
            Expr::Error(_) => {}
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
            }
        }
        None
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

    /// The nodes of one of a gate's inputs. There are several only where the path to an array may lack its indices.
    fn inputs(&mut self, input: &Expr, access: Access) -> Option<Vec<NodeId>> {
        let formula = input.unbracketed();
        if let Expr::NameExpr(_) | Expr::Member(_) | Expr::Index(_) = formula {
            return self.nodes(&formula, access);
        }
        self.grow(1);
        let (gate, tree, span) = (self.formula(&formula)?, Some(self.item_id(self.own())), self.span(input));
        let position =
            self.model.nodes.push(ir::Node { name: None, title: None, tree, gate, figure: None, span });
        Some(vec![self.own_id(position)])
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
                    && self.find(name.text(), |kind| matches!(kind, Kind::Const | Kind::Index)).is_none()
            })
        };
        if !allowed.contains(&arguments.len()) || has_parameter && is_node(&arguments[0]) {
            self.report(Code::BadGate, call, format!("this gate is written `{name}({usage})`"));
            return None;
        }
        let formulas = &arguments[usize::from(has_parameter)..];
        self.lint_repeated_inputs(formulas);
        let access =
            if matches!(name.as_str(), "and" | "or" | "atleast") { Access::Each } else { Access::One };
        let inputs = Vec::from_iter(formulas.iter().map(|it| self.inputs(it, access)));
        let parameter = arguments.first().cloned();
        let Some(inputs) = inputs.into_iter().collect::<Option<Vec<_>>>().map(|it| it.concat()) else {
            self.skim(parameter.filter(|_| has_parameter));
            return None;
        };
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
