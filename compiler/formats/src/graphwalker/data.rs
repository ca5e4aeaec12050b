//! Types and ranges for a script's variables, and its expressions as a spec writes them.

use indexmap::IndexMap;

use super::script::{Assignment, Expr, level};
use crate::Error;
use crate::limits::{MAX_VARIABLES, Room};
use crate::weave::{Names, comment, unwritten};

/// The least bound of a number whose exact range is not known.
const LEAST_BOUND: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Type {
    Bool,
    Int,
    Text,
}

struct Variable {
    name: String,
    ty: Type,
    initial: Expr,
    /// Whether an action of a model gives it that value.
    is_initialised: bool,
}

/// The variables that some action gives a value, by their full names, and the strings as an enum.
pub struct Data {
    variables: IndexMap<String, Variable>,
    texts: IndexMap<String, String>,
}

impl Data {
    pub fn new(assignments: &[&Assignment], guards: &[&Expr], names: &mut Names) -> Result<Data, Error> {
        let mut data = Data { variables: IndexMap::new(), texts: IndexMap::new() };
        let mut room = Room::of(MAX_VARIABLES, "variables");
        // A variable has the type of the first value that can be told, which may wait for another's.
        while let Some((full, ty)) = assignments
            .iter()
            .filter(|it| !data.variables.contains_key(&it.name))
            .find_map(|it| Some((&it.name, data.type_of(&it.value)?)))
        {
            let initial = match ty {
                Type::Bool => Expr::Bool(false),
                Type::Int => Expr::Int(0),
                Type::Text => Expr::Text(String::new()),
            };
            let name = names.fresh(full.rsplit('.').next().unwrap_or(full));
            room.take(1).map_err(|cause| cause.at(&name))?;
            data.variables.insert(full.clone(), Variable { name, ty, initial, is_initialised: false });
        }
        let mut values = Names::default();
        let initials = data.variables.values().map(|it| &it.initial);
        for expr in initials.chain(assignments.iter().map(|it| &it.value)).chain(guards.iter().copied()) {
            expr.walk(&mut |part| {
                if let Expr::Text(text) = part {
                    data.texts.entry(text.clone()).or_insert_with(|| values.fresh(text));
                }
            });
        }
        Ok(data)
    }

    fn type_of(&self, expr: &Expr) -> Option<Type> {
        Some(match expr {
            Expr::Text(_) => Type::Text,
            Expr::Var(name) => self.variables.get(name)?.ty,
            Expr::Bool(_) | Expr::Unary("!", _) => Type::Bool,
            Expr::Binary(operator, ..) if level(operator) < level("+") => Type::Bool,
            Expr::Int(_) | Expr::Unary(..) | Expr::Binary(..) => Type::Int,
        })
    }

    /// The value of an expression at the start, if it is simple to tell.
    fn constant(&self, expr: &Expr) -> Option<Expr> {
        let number = |expr| {
            if let Expr::Int(value) = self.constant(expr)? {
                i32::try_from(value).ok().map(i64::from)
            } else {
                None
            }
        };
        Some(match expr {
            Expr::Var(name) => self.variables.get(name).filter(|it| it.is_initialised)?.initial.clone(),
            Expr::Unary("!", operand) => Expr::Bool(
                self.constant(operand).filter(|it| matches!(it, Expr::Bool(_)))? == Expr::Bool(false),
            ),
            Expr::Binary("+", a, b) => Expr::Int(number(a)? + number(b)?),
            Expr::Binary("-", a, b) => Expr::Int(number(a)? - number(b)?),
            Expr::Binary("*", a, b) => Expr::Int(number(a)? * number(b)?),
            Expr::Unary(..) | Expr::Binary(..) => return None,
            literal => literal.clone(),
        })
    }

    /// Makes an assignment before the start, if it can.
    pub fn initialise(&mut self, assignment: &Assignment) -> Option<()> {
        let value = self.constant(&assignment.value)?;
        let ty = self.type_of(&value)?;
        let variable = self.variables.get_mut(&assignment.name).filter(|it| it.ty == ty)?;
        variable.initial = value;
        variable.is_initialised = true;
        Some(())
    }

    /// The full names of the variables to which no action of a model gives a value.
    pub fn without_initial_value(&self) -> impl Iterator<Item = String> {
        self.variables.iter().filter(|(_, it)| !it.is_initialised).map(|(full, _)| full.clone())
    }

    pub fn name(&self, full: &str) -> &str {
        &self.variables[full].name
    }

    /// A guard, with `owner` before each variable, fit to stand beside `&&`.
    pub fn condition(&self, guard: &Expr, owner: &str) -> Option<String> {
        self.truth(guard, level("&&"), owner)
    }

    pub fn statement(&self, Assignment { name, value }: &Assignment) -> Option<String> {
        let variable = self.variables.get(name)?;
        Some(match value {
            Expr::Binary(operator @ ("+" | "-"), left, right)
                if **left == Expr::Var(name.clone()) && variable.ty == Type::Int =>
            {
                format!("{} {operator}= {}", variable.name, self.write(right, Type::Int, 0, "")?)
            }
            _ => format!("{} = {}", variable.name, self.write(value, variable.ty, 0, "")?),
        })
    }

    /// An expression as a condition, in which a number is true unless it is 0.
    fn truth(&self, expr: &Expr, loosest: usize, owner: &str) -> Option<String> {
        let compared = || Expr::Binary("!=", expr.clone().into(), Expr::Int(0).into());
        let expr = if self.type_of(expr)? == Type::Int { &compared() } else { expr };
        self.write(expr, Type::Bool, loosest, owner)
    }

    /// An expression that must have type `ty`, in brackets if it binds looser than `loosest`.
    fn write(&self, expr: &Expr, ty: Type, loosest: usize, owner: &str) -> Option<String> {
        self.type_of(expr).filter(|&actual| actual == ty)?;
        Some(match expr {
            Expr::Bool(value) => value.to_string(),
            Expr::Int(value) => value.to_string(),
            Expr::Text(text) => format!("Text.{}", self.texts.get(text)?),
            Expr::Var(name) => format!("{owner}{}", self.variables[name].name),
            Expr::Unary("!", operand) => format!("!{}", self.truth(operand, usize::MAX, owner)?),
            Expr::Unary(operator, operand) => {
                format!("{operator}{}", self.write(operand, ty, usize::MAX, owner)?)
            }
            Expr::Binary(operator, left, right) => {
                let own = level(operator);
                let side = |side: &Expr, loosest| match *operator {
                    "&&" | "||" => self.truth(side, own, owner),
                    // Comparisons do not chain.
                    "==" | "!=" => self.write(side, self.type_of(left)?, level("+"), owner),
                    _ => self.write(side, Type::Int, loosest, owner),
                };
                let text = format!("{} {operator} {}", side(left, own)?, side(right, own + 1)?);
                if own < loosest { format!("({text})") } else { text }
            }
        })
    }

    /// The enum of the strings, if there are any.
    pub fn enumeration(&self) -> Option<String> {
        let values = Vec::from_iter(self.texts.values().cloned());
        (!values.is_empty()).then(|| format!("enum Text {{ {} }}\n", values.join(", ")))
    }

    /// The declarations of the variables. JavaScript's numbers have no bounds, so each is given some.
    /// The user must write the initial values of those in `unset`.
    pub fn declarations(
        &self,
        assignments: &[&Assignment],
        guards: &[&Expr],
        unset: &[String],
        warnings: &mut Vec<String>,
    ) -> String {
        let (mut text, range) = (String::new(), self.wide_range(assignments, guards));
        for (full, variable) in &self.variables {
            let ty = match variable.ty {
                Type::Bool => "bool".into(),
                Type::Text => "Text".into(),
                Type::Int => self.exact_range(full, assignments, guards).unwrap_or_else(|| {
                    let warning =
                        format!("`{}` is given the range {range}; no test goes beyond it", variable.name);
                    text += &comment(&warning);
                    warnings.push(warning);
                    range.clone()
                }),
            };
            let initial = match unset.contains(full) {
                true => unwritten("its value at the start"),
                false => self.write(&variable.initial, variable.ty, 0, "").unwrap_or_default(),
            };
            text += &format!("var {}: {ty} = {initial}\n", variable.name);
        }
        text
    }

    /// A range that loses nothing: for a number that is only set to literals, or that also counts up but is
    /// only compared with literals, so that all values above them are alike.
    fn exact_range(&self, full: &str, assignments: &[&Assignment], guards: &[&Expr]) -> Option<String> {
        let this = Expr::Var(full.into());
        let Expr::Int(initial) = self.variables[full].initial else { return None };
        let (mut values, mut counts, mut read) = (vec![initial], false, guards.to_vec());
        for assignment in assignments {
            match &assignment.value {
                value if assignment.name != full => read.push(value),
                Expr::Int(value) => values.push(*value),
                Expr::Binary("+", left, right) if **left == this && matches!(**right, Expr::Int(0..)) => {
                    counts = true
                }
                _ => return None,
            }
        }
        let (least, mut unexplained) = (*values.iter().min()?, 0);
        for expr in read.into_iter().filter(|_| counts) {
            expr.walk(&mut |part| match part {
                Expr::Binary("==" | "!=" | "<" | "<=" | ">" | ">=", a, b) => {
                    if let (Expr::Int(value), other) | (other, Expr::Int(value)) = (&**a, &**b)
                        && *other == this
                    {
                        values.push(value + 1);
                        unexplained -= 1;
                    }
                }
                part => unexplained += i32::from(*part == this),
            });
        }
        let most = values.iter().max().filter(|_| unexplained == 0)?;
        Some(format!("{least}..{most}{}", if counts { " clamp" } else { "" }))
    }

    fn wide_range(&self, assignments: &[&Assignment], guards: &[&Expr]) -> String {
        let (mut bound, mut is_signed) = (LEAST_BOUND, false);
        let initials = self.variables.values().map(|it| &it.initial);
        for expr in initials.chain(assignments.iter().map(|it| &it.value)).chain(guards.iter().copied()) {
            expr.walk(&mut |part| {
                is_signed |= matches!(part, Expr::Int(..0) | Expr::Unary("-", _) | Expr::Binary("-", ..));
                if let Some(Expr::Int(value)) = self.constant(part) {
                    bound = bound.max(value.abs().saturating_mul(2));
                }
            });
        }
        format!("{}..{bound}", if is_signed { -bound } else { 0 })
    }
}
