//! Random expressions of a given type.

use crate::Feature;
use crate::term::{Expr, Int, Level};
use crate::types::{Type, array, list};
use crate::writer::{Scope, Writer};

/// Something with a name that can be read.
enum Source<'a> {
    Local(&'a str),
    Var(usize, &'a str),
    Derived(&'a crate::plan::Derived),
}

impl Writer<'_> {
    /// An expression of that type. `depth` bounds how far it nests.
    pub fn value(&self, ty: &Type, scope: &Scope, depth: usize) -> Expr {
        let deeper = depth.saturating_sub(1);
        if scope.may_choose && depth > 0 && self.roll_choice(20) {
            return Expr::atom(self.choice(ty, &Scope { may_choose: false, ..scope.clone() }));
        }
        match ty {
            Type::Bool if self.dice.percent(85) => return self.condition(scope, deeper),
            Type::Range(lo, hi) if depth > 0 && self.dice.percent(80) => {
                return self
                    .risky(*lo, *hi, scope)
                    .unwrap_or_else(|| self.fit(self.int(scope, deeper), *lo, *hi));
            }
            Type::Array(element, index) if depth > 0 && self.dice.percent(50) => {
                return Expr::atom(array(self.dice, index, || self.value(element, scope, deeper).text));
            }
            Type::Enum(_) if depth > 0 && self.dice.percent(30) => {
                let branch = || self.value(ty, scope, deeper);
                return self.condition(scope, deeper).select(&branch(), &branch());
            }
            _ => {}
        }
        let read = self.read(scope, depth, false, |it| ty.holds(it)).filter(|_| self.dice.percent(75));
        Expr::atom(read.map_or_else(|| ty.literal(self.dice), |(text, _)| text))
    }

    fn choice(&self, ty: &Type, scope: &Scope) -> String {
        match *ty {
            Type::Range(lo, hi) if self.dice.percent(60) => {
                let hi = hi.min(lo + 2);
                let from = if self.roll(Feature::Errors, 30) { self.varying(scope, lo, hi) } else { None };
                let to = self.value(&Type::Range(lo, hi), scope, 1);
                let to = if from.is_some() || self.dice.percent(50) { Int::literal(hi).expr } else { to };
                // With a lower bound that varies, the range may be empty.
                let from = from.map_or(Int::literal(lo), |it| it.apply("max", &Int::literal(lo)));
                format!("choose({}..{})", from.expr, to.at(Level::Sum))
            }
            _ => format!("choose({})", list([ty.literal(self.dice), self.value(ty, scope, 1).text])),
        }
    }

    /// A name, indexed as far as it takes to have a type that is accepted.
    fn read(
        &self,
        scope: &Scope,
        depth: usize,
        must_vary: bool,
        accept: impl Fn(&Type) -> bool,
    ) -> Option<(String, Type)> {
        let mut sources = Vec::new();
        for local in scope.locals.iter().filter(|local| local.varies || !must_vary) {
            sources.extend([(); 3].map(|()| (Source::Local(&local.name), &local.ty)));
        }
        for (n, machine) in self.plan.machines.iter().enumerate() {
            let weight = if scope.machine == Some(n) { 2 } else { 1 };
            let vars = machine.vars.iter().cycle().take(weight * machine.vars.len());
            sources.extend(vars.map(|var| (Source::Var(n, &var.name), &var.ty)));
        }
        for it in self.plan.derived[..scope.derived].iter().filter(|_| !must_vary) {
            sources.extend([(); 2].map(|()| (Source::Derived(it), &it.ty)));
        }
        let (source, mut ty) =
            self.dice.pick(sources.into_iter().filter(|(_, ty)| ty.layers().any(&accept)))?;
        let member = |machine: usize, name: &str| match scope.machine {
            Some(own) if own == machine && self.dice.percent(85) => name.to_owned(),
            _ => format!("{}.{name}", self.instance(machine, scope, depth)),
        };
        let mut text = match source {
            Source::Local(name) => name.to_owned(),
            Source::Var(machine, name) => member(machine, name),
            Source::Derived(it) => match it.owner {
                Some(machine) => member(machine, &it.name),
                None if it.params.is_empty() => it.name.clone(),
                None => format!(
                    "{}({})",
                    it.name,
                    list(it.params.iter().map(|ty| self.operand(ty, scope, depth)))
                ),
            },
        };
        while let Type::Array(element, index) = ty
            && !accept(ty)
        {
            text = format!("{text}[{}]", self.operand(index, scope, depth));
            ty = element;
        }
        Some((text, ty.clone()))
    }

    /// An index or an argument. At depth 0 it has no index or argument of its own.
    pub fn operand(&self, ty: &Type, scope: &Scope, depth: usize) -> String {
        let own = scope.machine.into_iter().flat_map(|machine| &self.plan.machines[machine].vars);
        let names =
            own.map(|var| (&var.name, &var.ty)).chain(scope.locals.iter().map(|it| (&it.name, &it.ty)));
        let number = self.dice.pick(names.filter(|(_, ty)| ty.is_range()));
        match (ty, number) {
            _ if depth > 0 && self.dice.percent(50) => self.value(ty, scope, depth - 1).text,
            (&Type::Range(lo, hi), Some((name, &Type::Range(from, to)))) if self.dice.percent(60) => {
                let varies = scope.locals.iter().all(|local| local.varies || local.name != *name);
                let unchecked = varies && from <= hi && lo <= to && self.roll(Feature::Errors, 15);
                if unchecked {
                    name.clone()
                } else {
                    self.fit(Int::atom(name.clone(), from, to), lo, hi).text
                }
            }
            _ => self.plain(ty, scope),
        }
    }

    /// A literal, or a local that fits.
    pub fn plain(&self, ty: &Type, scope: &Scope) -> String {
        let local = self.dice.pick(scope.locals.iter().filter(|local| ty.holds(&local.ty)));
        local.filter(|_| self.dice.percent(75)).map_or_else(|| ty.literal(self.dice), |it| it.name.clone())
    }

    /// A machine, with an index if it is an array.
    pub fn instance(&self, machine: usize, scope: &Scope, depth: usize) -> String {
        let machine = &self.plan.machines[machine];
        match &machine.index {
            None => machine.name.clone(),
            Some(index) => format!("{}[{}]", machine.name, self.operand(index, scope, depth)),
        }
    }

    /// A variable or argument that can have a value in `lo..=hi`, and perhaps others.
    fn varying(&self, scope: &Scope, lo: i64, hi: i64) -> Option<Int> {
        let overlaps =
            |ty: &Type| matches!(*ty, Type::Range(from, to) if from < to && from <= hi && lo <= to);
        match self.read(scope, 0, true, overlaps)? {
            (text, Type::Range(from, to)) => Some(Int::atom(text, from, to)),
            _ => None,
        }
    }

    /// Now and then, a value that can fail in a way that only running the spec reveals.
    fn risky(&self, lo: i64, hi: i64, scope: &Scope) -> Option<Expr> {
        if !self.roll(Feature::Errors, 20) {
            return None;
        }
        Some(match self.dice.below(5) {
            0 => self.fit(
                self.int(scope, 0).apply(self.dice.of(&["/", "%"]), &self.varying(scope, 0, 0)?),
                lo,
                hi,
            ),
            1 => {
                let huge = self.varying(scope, -1, 1)?.expr.binary("*", &Int::literal(1 << 62).expr);
                self.fit(Int { expr: huge.binary("%", &Int::literal(3).expr), lo: -2, hi: 2 }, lo, hi)
            }
            2 => self.varying(scope, lo, hi)?.expr,
            _ => self.varying(scope, lo - 1, hi - 1)?.apply("+", &Int::literal(1)).expr,
        })
    }

    /// The integer, brought into `lo..=hi`.
    fn fit(&self, mut int: Int, lo: i64, hi: i64) -> Expr {
        if lo <= int.lo && int.hi <= hi {
            return int.expr;
        }
        if int.lo == int.hi {
            return Int::literal(self.dice.int(lo, hi)).expr;
        }
        if int.hi <= lo || hi <= int.lo || self.dice.percent(50) {
            let rest = if int.lo < 0 { int.abs() } else { int }.apply("%", &Int::literal(hi - lo + 1));
            return if lo == 0 { rest } else { rest.apply("+", &Int::literal(lo)) }.expr;
        }
        if int.lo < lo {
            int = int.apply("max", &Int::literal(lo));
        }
        if int.hi > hi { int.apply("min", &Int::literal(hi)) } else { int }.expr
    }

    pub fn int(&self, scope: &Scope, depth: usize) -> Int {
        if depth == 0 {
            return self.int_leaf(scope, 0);
        }
        let operand = || self.int(scope, depth - 1);
        match self.dice.below(14) {
            0..=2 => operand().apply(self.dice.of(&["+", "-"]), &Int::literal(self.dice.int(1, 2))),
            3..=5 => operand().apply(self.dice.of(&["+", "-", "*", "min", "max"]), &operand()),
            6 => operand().apply(self.dice.of(&["/", "%"]), &Int::literal(self.dice.of(&[2, 3, -2]))),
            7 => operand().apply(self.dice.of(&["/", "%"]), &operand().abs().apply("+", &Int::literal(1))),
            8 => {
                let int = operand();
                Int { expr: int.expr.prefix('-'), lo: -int.hi, hi: -int.lo }
            }
            9 => {
                let (a, b) = (operand(), operand());
                let expr = self.condition(scope, depth - 1).select(&a.expr, &b.expr);
                Int { expr, lo: a.lo.min(b.lo), hi: a.hi.max(b.hi) }
            }
            10 | 11 if self.has(Feature::Loops) => Int::atom(self.quantifier("count", scope, depth), 0, 3),
            _ => self.int_leaf(scope, depth),
        }
    }

    fn int_leaf(&self, scope: &Scope, depth: usize) -> Int {
        let channel = self.dice.pick(self.plan.channels.iter().enumerate());
        match (self.dice.below(12), channel, self.read(scope, depth, false, Type::is_range)) {
            (0, ..) => Int::atom("K".to_owned(), self.plan.constant, self.plan.constant),
            (1, Some((n, capacity)), _) => Int::atom(format!("len(ch{n})"), 0, *capacity),
            (1..=10, _, Some((text, Type::Range(lo, hi)))) => Int::atom(text, lo, hi),
            _ => Int::literal(self.dice.int(-1, 3)),
        }
    }

    /// The head of a loop of at most three rounds, `x in LO..HI`, and the scope of its body.
    pub fn iteration(&self, scope: &Scope) -> (String, Scope) {
        let name = self.fresh("n");
        let scope = Scope { may_choose: false, ..scope.clone() };
        let vars = self.plan.machines.iter().flat_map(|it| &it.vars).flat_map(|var| var.ty.layers());
        let arrays = vars.filter_map(|ty| if let Type::Array(_, index) = ty { Some(&**index) } else { None });
        let instances = self.plan.machines.iter().filter_map(|it| it.index.as_ref());
        let ty = self.dice.pick(arrays.chain(instances)).cloned().unwrap_or(Type::Range(0, 2));
        let bound = |lo, hi| self.fit(self.int(&scope, 0), lo, hi).at(Level::Sum);
        let range = match (&ty, self.dice.below(4)) {
            (&Type::Range(lo, hi), 0) => format!("{lo}..{}", bound(lo - 1, hi)),
            (&Type::Range(lo, hi), 1) => format!("{}..{hi}", bound(lo, hi + 1)),
            _ => ty.to_string(),
        };
        (format!("{name} in {range}"), scope.with(&name, &ty, false))
    }

    fn quantifier(&self, keyword: &str, scope: &Scope, depth: usize) -> String {
        let (head, body) = self.iteration(scope);
        format!("{keyword}({head}: {})", self.condition(&body, depth - 1))
    }

    pub fn condition(&self, scope: &Scope, depth: usize) -> Expr {
        if depth == 0 {
            return self.test(scope, 0);
        }
        let operand = || self.condition(scope, depth - 1);
        match self.dice.below(14) {
            0..=3 => operand().binary(self.dice.of(&["&&", "&&", "||", "||", "=>", "==", "!="]), &operand()),
            4 => operand().prefix('!'),
            5 if self.dice.percent(40) => operand().select(&operand(), &operand()),
            6..=8 if self.has(Feature::Loops) => {
                Expr::atom(self.quantifier(self.dice.of(&["any", "all"]), scope, depth))
            }
            _ => self.test(scope, depth),
        }
    }

    /// A condition with no connective, which is seldom always true or always false.
    fn test(&self, scope: &Scope, depth: usize) -> Expr {
        loop {
            let whole_arrays = self.dice.percent(20);
            let comparable = |ty: &Type| !ty.is_range() && (whole_arrays || !matches!(ty, Type::Array(..)));
            let found = match self.dice.below(12) {
                0..=3 => self.comparison(scope, depth),
                4..=7 => self.read(scope, depth, false, comparable).map(|(text, ty)| match ty {
                    Type::Bool if self.dice.percent(35) => Expr::atom(text).prefix('!'),
                    Type::Bool => Expr::atom(text),
                    _ => Expr::atom(text)
                        .binary(self.dice.of(&["==", "!="]), &Expr::atom(ty.literal(self.dice))),
                }),
                8 if self.dice.percent(50) => self.dice.pick(&self.plan.faults).map(|fault| {
                    let index = fault.index.as_ref().map(|index| format!("[{}]", index.literal(self.dice)));
                    Expr::atom(format!("active({}{})", fault.name, index.unwrap_or_default()))
                }),
                9 | 10 if scope.may_ask_sent => self.sent(scope),
                11 => Some(self.in_state(scope, depth)),
                _ => None,
            };
            if let Some(found) = found {
                return found;
            }
        }
    }

    fn comparison(&self, scope: &Scope, depth: usize) -> Option<Expr> {
        let left = Some(self.int(scope, depth)).filter(|int| int.lo < int.hi)?;
        let op = self.dice.of(&["==", "!=", "<", "<=", ">", ">="]);
        let right = match op {
            _ if self.dice.percent(20) => self.int(scope, 0),
            "<" | ">=" => Int::literal(self.dice.int(left.lo + 1, left.hi)),
            ">" | "<=" => Int::literal(self.dice.int(left.lo, left.hi - 1)),
            _ => Int::literal(self.dice.int(left.lo, left.hi)),
        };
        Some(left.expr.binary(op, &right.expr))
    }

    pub fn in_state(&self, scope: &Scope, depth: usize) -> Expr {
        let count = self.plan.machines.len();
        let others = (0..count).filter(|it| scope.machine != Some(*it));
        let machine =
            self.dice.pick(others).filter(|_| self.dice.percent(85)).unwrap_or(self.dice.below(count));
        let state = self.dice.below(self.plan.machines[machine].parents.len());
        Expr { text: format!("{} is S{state}", self.instance(machine, scope, depth)), level: Level::Compare }
    }

    fn sent(&self, scope: &Scope) -> Option<Expr> {
        let event = self.event(|_| true)?;
        let filtered = !event.params.is_empty() && self.roll(Feature::PropertyExpressions, 80);
        let inner = Scope { may_ask_sent: false, ..scope.with_params("p", &event.params) };
        let filter = if filtered { format!(" if {}", self.condition(&inner, 0)) } else { String::new() };
        Some(Expr::atom(format!("sent({}{filter})", event.name)))
    }
}
