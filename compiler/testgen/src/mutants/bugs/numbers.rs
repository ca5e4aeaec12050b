//! Wrong entries of tables, values of enums that are mixed up, thresholds that are wrong for one element or one caller, and too few bits.

use crate::mutants::change::Rewrite;
use faultweave_model::ir::*;
use indexmap::IndexMap;

use super::editor::{arguments, either, literal, replace_argument, reuses};
use super::inputs::on;
use super::{Bugs, Site, spread};
use crate::mutants::catalogue::read_definitions;
use crate::mutants::expressions::MAX_ENTRIES;

/// How many entries of a table, and how many elements of a quantifier, are made wrong.
const MAX_CELLS: usize = 512;
const MAX_ELEMENTS: usize = 16;

/// For how many other values one of an enum is mistaken.
const MAX_MISTAKEN: usize = 4;

/// A range with no more values than this has no typical ones beside its extreme ones.
const NARROW: u64 = 16;

/// An integer type of C.
#[derive(Clone, Copy)]
struct Width {
    name: &'static str,
    least: i64,
    most: i64,
}

const WIDTHS: [Width; 4] = [
    Width { name: "int8", least: -128, most: 127 },
    Width { name: "uint8", least: 0, most: 255 },
    Width { name: "int16", least: -32_768, most: 32_767 },
    Width { name: "uint16", least: 0, most: 65_535 },
];

impl Width {
    /// Those that a programmer might pick for a value of `ty`, and that are too narrow for it.
    fn too_narrow_for(ty: &Type) -> impl Iterator<Item = Width> {
        let (lo, hi) = ty.bounds();
        let fits_sign = move |it: &Width| if lo < 0 { it.least < 0 } else { it.most >= 255 };
        WIDTHS.into_iter().filter(move |it| hi > it.most).filter(fits_sign)
    }

    /// What is left of a `value` that is too large, but no less than `floor`.
    fn wrap(self, value: Expr, floor: i64) -> Expr {
        let apply = |op, a, b| Expr::binary(op, a, Expr::integer(b));
        let rest = apply(BinaryOp::Rem, apply(BinaryOp::Sub, value, self.least), self.most - self.least + 1);
        apply(BinaryOp::Max, apply(BinaryOp::Add, rest, self.least), floor)
    }
}

impl<'m> Bugs<'m> {
    pub(super) fn of_numbers(&mut self) {
        let written = self.written();
        let mut calls = IndexMap::<FunctionId, Vec<(&str, &Expr)>>::new();
        for (owner, expr) in written.values() {
            match &expr.kind {
                ExprKind::Literal(Value::Array(_)) => self.entries(owner, expr),
                ExprKind::Quantified(quantifier, counter, body) => {
                    self.elements(owner, expr.span, *quantifier, counter, body)
                }
                ExprKind::If(first, _, rest) => self.cases(owner, first, rest),
                ExprKind::Call(function, _) => calls.entry(*function).or_default().push((owner, expr)),
                ExprKind::Binary(op @ (BinaryOp::Mul | BinaryOp::Add), a, b) => {
                    self.intermediate(owner, expr.span, *op, [a, b])
                }
                ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, a, b) => {
                    self.mistaken(owner, expr.span, [a, b])
                }
                _ => {}
            }
        }
        for (function, callers) in calls.into_iter().filter(|(_, callers)| callers.len() > 1) {
            spread(callers, MAX_ELEMENTS)
                .into_iter()
                .for_each(|(owner, call)| self.call(owner, function, call));
        }
        let model = self.model;
        let vars = model.behaviour().flat_map(|(_, machine)| &machine.vars);
        let first_instances = IndexMap::<_, _>::from_iter(vars.map(|&var| (model.vars[var].span, var)));
        first_instances.into_values().for_each(|var| self.narrow_variable(var));
        model.events.indices().for_each(|event| self.arguments(event));
    }

    /// Each expression that machines evaluate, under its place and with the name of what it is in.
    fn written(&self) -> IndexMap<Span, (String, &'m Expr)> {
        let (model, mut found) = (self.model, IndexMap::new());
        let mut note = |owner: &str, root: &'m Expr| {
            root.walk(&mut |expr| _ = found.entry(expr.span).or_insert_with(|| (owner.to_owned(), expr)));
        };
        let mut blocks = Vec::new();
        for (id, machine) in model.behaviour() {
            for (_, transition) in self.transitions(id) {
                transition.conditions().for_each(|condition| note(&transition.id, condition));
                blocks.push((transition.id.clone(), &transition.body));
            }
            for &state in &machine.states {
                let State { entry, exit, .. } = &model.states[state];
                blocks.extend([entry, exit].map(|block| (model.state_name(state), block)));
            }
        }
        for (owner, block) in blocks {
            Stmt::walk(block, &mut |stmt| stmt.operands().into_iter().for_each(|it| note(&owner, it)));
        }
        let (signals, functions) = read_definitions(model);
        signals.into_iter().for_each(|id| note(&model.signal_name(id), &model.signals[id].value));
        functions.into_iter().for_each(|id| note(&model.functions[id].name, &model.functions[id].body));
        found.shift_remove(&Span::NONE);
        found
    }

    /// Adds a bug that edits the expression at `place`.
    pub(super) fn rewrite(
        &mut self,
        name: String,
        place: Span,
        edit: impl Fn(&mut Expr) + Send + Sync + 'static,
    ) {
        self.add(name, Site::Text(place), move |editor| {
            editor.rewrite().edit_expressions(&mut |expr| {
                if expr.span == place {
                    edit(expr);
                }
            });
        });
    }

    /// One entry of a table is off by one. The mutants of the spec already do that to short lists of numbers.
    fn entries(&mut self, owner: &str, table: &Expr) {
        let (ExprKind::Literal(value), Type::Array { element, len, .. }) = (&table.kind, &table.ty) else {
            return;
        };
        let (cells, (lo, hi)) = (value.cells(), table.ty.bounds());
        let is_short_list = matches!(**element, Type::Int { .. }) && *len as usize <= MAX_ENTRIES;
        if is_short_list || cells.iter().all(|&cell| cell == cells[0]) {
            return;
        }
        for (at, by) in spread(0..cells.len(), MAX_CELLS).into_iter().flat_map(|at| [(at, -1), (at, 1)]) {
            let Some(wrong) = cells[at].checked_add(by).filter(|it| (lo..=hi).contains(it)) else { continue };
            self.rewrite(format!("entry:{owner}:{at}:{}", side(by)), table.span, move |expr| {
                Rewrite::Entry(at, wrong).apply(expr);
            });
        }
    }

    /// A loop leaves one element out, or has a threshold that is off by one for it.
    fn elements(&mut self, owner: &str, place: Span, quantifier: Quantifier, counter: &Counter, body: &Expr) {
        let (ExprKind::Literal(Value::Scalar(lo)), ExprKind::Literal(Value::Scalar(hi))) =
            (&counter.lo.kind, &counter.hi.kind)
        else {
            return;
        };
        let count = hi.saturating_sub(*lo).saturating_add(1).clamp(0, 1 << 16);
        for element in spread((0..count).map(|nth| lo + nth), MAX_ELEMENTS) {
            let current = Expr { kind: ExprKind::Local(counter.local), ..Expr::integer(0) };
            let is_it = Expr::binary(BinaryOp::Eq, current, Expr::integer(element));
            let is_skipped = is_it.clone();
            self.rewrite(format!("skipped:{owner}:{element}"), place, move |expr| {
                if let ExprKind::Quantified(_, _, body) = &mut expr.kind {
                    let neutral = Expr::truth(quantifier == Quantifier::All);
                    **body = either(is_skipped.clone(), neutral, (**body).clone());
                }
            });
            for (comparison, by) in thresholds(body).into_iter().flat_map(|it| [(it, -1), (it, 1)]) {
                let offset = either(is_it.clone(), Expr::integer(by), Expr::integer(0));
                let name = format!("threshold:{owner}:{element}:{}", side(by));
                self.rewrite(name, comparison, move |expr| shift(expr, &offset));
            }
        }
    }

    /// One caller has its own copy of a function with a wrong threshold, or does without the function.
    fn call(&mut self, owner: &str, function: FunctionId, call: &Expr) {
        let (declared, place) = (&self.model.functions[function], call.span);
        if let ([param], Type::Int { .. }) = (&declared.params[..], &declared.ty)
            && param.ty == declared.ty
        {
            self.rewrite(format!("uncalled:{owner}:{}", declared.name), place, |expr| {
                if let ExprKind::Call(_, args) = &expr.kind {
                    *expr = args[0].clone();
                }
            });
        }
        for (comparison, by) in thresholds(&declared.body).into_iter().flat_map(|it| [(it, -1), (it, 1)]) {
            let name = format!("threshold:{owner}:{}:{}", declared.name, side(by));
            self.add(name, Site::Text(place), move |editor| {
                let mut copy = editor.model().functions[function].clone();
                copy.body.edit(&mut |expr| {
                    if expr.span == comparison {
                        shift(expr, &Expr::integer(by));
                    }
                });
                let copy = editor.rewrite().functions.push(copy);
                editor.rewrite().edit_expressions(&mut |expr| match &mut expr.kind {
                    ExprKind::Call(called, _) if expr.span == place => *called = copy,
                    _ => {}
                });
            });
        }
    }

    /// A test for one value of an enum is true of a second one too.
    fn mistaken(&mut self, owner: &str, place: Span, [tested, named]: [&Expr; 2]) {
        let (ExprKind::Literal(Value::Scalar(value)), Type::Enum { .. }) = (&named.kind, &named.ty) else {
            return;
        };
        let (lo, hi) = named.ty.bounds();
        if hi - lo < 2 || tested.chooses() || matches!(tested.kind, ExprKind::Literal(_)) {
            return;
        }
        for other in
            spread((lo..=hi).filter(|other| other != value), MAX_MISTAKEN).into_iter().map(Value::Scalar)
        {
            let name = format!("mistaken:{owner}:{}", self.model.show_value(&named.ty, &other));
            self.rewrite(name, place, move |expr| {
                if let ExprKind::Binary(_, tested, named) = &mut expr.kind {
                    let is_other =
                        Expr::binary(BinaryOp::Eq, (**tested).clone(), literal(&named.ty, other.clone()));
                    **tested = either(is_other, (**named).clone(), (**tested).clone());
                }
            });
        }
    }

    /// A product or a sum of two stored values or constants is worked out in 16 bits.
    fn intermediate(&mut self, owner: &str, place: Span, op: BinaryOp, factors: [&Expr; 2]) {
        let largest = |factor: &Expr| match &factor.kind {
            ExprKind::Literal(Value::Scalar(value)) => Some(*value),
            ExprKind::Var(_) | ExprKind::Signal(_) | ExprKind::Local(_) | ExprKind::Index(..)
                if factor.ty != Type::INT =>
            {
                Some(factor.ty.bounds().1)
            }
            _ => None,
        };
        let Some(most) =
            largest(factors[0]).zip(largest(factors[1])).map(|(a, b)| op.apply(a, b).unwrap_or(i64::MAX))
        else {
            return;
        };
        for width in WIDTHS.into_iter().filter(|it| it.most > 255 && most > it.most) {
            self.rewrite(format!("narrow:{owner}:{}", width.name), place, move |expr| {
                *expr = width.wrap(expr.clone(), i64::MIN);
            });
        }
    }

    /// A variable has too few bits. One that counts inputs is taken past 255 only, since each takes a step.
    fn narrow_variable(&mut self, var: VarId) {
        let (model, declared) = (self.model, &self.model.vars[var]);
        let (mut is_assigned, mut leaps) = (false, false);
        for transition in model.transitions.iter().filter(|it| it.machine == declared.machine) {
            Stmt::walk(&transition.body, &mut |stmt| {
                if let StmtKind::Assign { var: assigned, value, .. } = &stmt.kind
                    && *assigned == var
                {
                    is_assigned = true;
                    leaps |= matches!(transition.trigger, Trigger::Every(_));
                    value.walk(&mut |expr| {
                        leaps |= expr.operands().is_empty()
                            && !matches!(expr.kind, ExprKind::Literal(_))
                            && expr.kind != ExprKind::Var(Pick::One(var));
                    });
                }
            });
        }
        let floor = if declared.overflow == Overflow::Wrap { i64::MIN } else { declared.ty.bounds().0 };
        for width in Width::too_narrow_for(&declared.ty).filter(|it| is_assigned && (leaps || it.most <= 255))
        {
            let name = format!("narrow:{}:{}", model.var_name(var), width.name);
            self.add(name, Site::Machine(declared.machine), move |editor| {
                let whole = Expr {
                    kind: ExprKind::Var(Pick::One(var)),
                    ty: editor.model().vars[var].ty.clone(),
                    span: Span::NONE,
                };
                editor.rewrite().edit_statements(&mut |stmt| {
                    if let StmtKind::Assign { var: assigned, indices, op, value } = &mut stmt.kind
                        && *assigned == var
                        && matches!(value.ty, Type::Int { .. })
                    {
                        let exact = match op.take() {
                            Some(op) => {
                                Expr::binary(op, indices.iter().fold(whole.clone(), element), value.clone())
                            }
                            None => value.clone(),
                        };
                        *value = width.wrap(exact, floor);
                    }
                    true
                });
            });
        }
    }

    /// The numbers of an output have too few bits. Those of an input have too, or are lost in the middle of one quarter of the range.
    fn arguments(&mut self, event: EventId) {
        let (model, declared) = (self.model, &self.model.events[event]);
        let is_output = matches!(declared.kind, EventKind::Output { .. });
        let listener =
            model.behaviour_transitions().find(|(_, it)| it.trigger == on(event)).map(|it| it.1.machine);
        for (position, argument) in arguments(declared).enumerate() {
            let Type::Int { lo, hi } = argument.ty else { continue };
            let name = format!("{}.{}", declared.name, declared.params[position].name);
            if is_output {
                Width::too_narrow_for(&argument.ty)
                    .for_each(|it| self.narrow_output(&name, event, position, it));
            }
            let Some(machine) = listener.filter(|_| self.is_input(event)) else { continue };
            let narrowed = |it: Width| (format!("narrow:{name}:{}", it.name), it.wrap(argument.clone(), lo));
            let wrong = Vec::from_iter(Width::too_narrow_for(&argument.ty).map(narrowed));
            for quarter in (0..4).filter(|_| hi.abs_diff(lo) > NARROW) {
                let at = |parts: i128| (i128::from(lo) + i128::from(hi.abs_diff(lo)) * parts / 32) as i64;
                let compare = |op, bound| Expr::binary(op, argument.clone(), Expr::integer(bound));
                let is_typical = compare(BinaryOp::Ge, at(8 * quarter + 3))
                    .and(compare(BinaryOp::Le, at(8 * quarter + 5)));
                let listeners = model
                    .behaviour_transitions()
                    .filter(|(_, it)| it.trigger == on(event) && !reuses(it, position.into()));
                let listeners = Vec::from_iter(listeners.map(|(id, _)| id));
                self.add(
                    format_args!("typical:{name}:{}", quarter + 1),
                    Site::Reception(machine, event),
                    move |editor| {
                        listeners.iter().for_each(|&id| editor.withhold(id, is_typical.clone()));
                    },
                );
            }
            for (name, value) in wrong {
                self.add(name, Site::Reception(machine, event), move |editor| {
                    for transition in
                        editor.rewrite().transitions.iter_mut().filter(|it| it.trigger == on(event))
                    {
                        replace_argument(transition, position, &value);
                    }
                });
            }
        }
    }

    fn narrow_output(&mut self, name: &str, output: EventId, position: usize, width: Width) {
        let (model, mut sender) = (self.model, None);
        for (machine, block) in model.blocks().filter(|(it, _)| model.machines[*it].mitigation.is_none()) {
            Stmt::walk(block, &mut |stmt| {
                if matches!(stmt.kind, StmtKind::Send(event, _) if event == output) {
                    sender.get_or_insert(machine);
                }
            });
        }
        let (Some(machine), floor) = (sender, model.events[output].params[position].ty.bounds().0) else {
            return;
        };
        self.add(format_args!("narrow:{name}:{}", width.name), Site::Machine(machine), move |editor| {
            editor.rewrite().edit_statements(&mut |stmt| {
                if let StmtKind::Send(event, args) = &mut stmt.kind
                    && *event == output
                {
                    args[position] = width.wrap(args[position].clone(), floor);
                }
                true
            });
        });
    }
}

/// Where `expr` compares by size, other than with an entry of a table.
fn thresholds(expr: &Expr) -> Vec<Span> {
    let mut found = Vec::new();
    expr.walk(&mut |expr| {
        if let ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..) = expr.kind {
            let mut has_table = false;
            expr.walk(&mut |it| has_table |= matches!(it.kind, ExprKind::Literal(Value::Array(_))));
            found.extend((!has_table).then_some(expr.span));
        }
    });
    found
}

/// Adds `offset` to the right side of a comparison.
fn shift(comparison: &mut Expr, offset: &Expr) {
    if let ExprKind::Binary(_, _, right) = &mut comparison.kind {
        **right = Expr::binary(BinaryOp::Add, (**right).clone(), offset.clone());
    }
}

fn side(by: i64) -> &'static str {
    if by < 0 { "low" } else { "high" }
}

/// `array[index]`.
fn element(array: Expr, index: &Expr) -> Expr {
    let ty = if let Type::Array { element, .. } = &array.ty { Type::clone(element) } else { Type::INT };
    Expr { kind: ExprKind::Index(array.into(), index.clone().into()), ty, span: Span::NONE }
}
