//! Parameters and expressions.

use faultweave_fta::Law;

use super::files::Element;
use super::names::{Scope, Scopes, Table};
use super::periodic::{Periodic, exposed};
use crate::Error;
use crate::limits::MAX_XML_DEPTH;

/// The value of an expression at the end of the mission, and how it came about.
#[derive(Clone)]
struct Value {
    number: f64,
    shape: Shape,
}

#[derive(Clone, PartialEq)]
enum Shape {
    Constant,
    MissionTime,
    /// It is this law of the mission time.
    Law(Law),
    /// It depends on the mission time in some other way.
    Varying,
}

enum Slot {
    Waiting,
    Begun,
    Done(Value),
}

/// The parameters of a model, each evaluated when it is first needed.
pub(super) struct Parameters<'a> {
    pub mission: f64,
    names: Table<'a, usize>,
    all: Vec<(Element<'a>, Scope, Slot)>,
    /// How many expressions are being evaluated.
    depth: usize,
    /// Whether the last error is that of a histogram, which only stops the tops that read it.
    pub met_histogram: bool,
}

impl<'a> Parameters<'a> {
    pub fn new(mission: f64) -> Self {
        Parameters { mission, names: Table::new(), all: Vec::new(), depth: 0, met_histogram: false }
    }

    pub fn declare(&mut self, element: Element<'a>, scope: Scope, is_public: bool) -> Result<(), Error> {
        self.all.push((element, scope, Slot::Waiting));
        self.names.declare(element, scope, is_public, self.all.len() - 1)
    }

    /// The law that the one expression in `holder` gives, whose value must be a probability.
    pub fn law(&mut self, holder: Element<'a>, scopes: &Scopes<'a>, scope: Scope) -> Result<Law, Error> {
        let Value { number, shape } = self.value(holder.exactly::<1>()?[0], scopes, scope)?;
        if !(0.0..=1.0).contains(&number) {
            return Err(holder.error(format_args!("this must lie between 0 and 1, but is {number}")));
        }
        Ok(match shape {
            Shape::Constant => Law::Probability(number.abs()),
            Shape::Law(law) => law,
            Shape::MissionTime | Shape::Varying => Law::AtEnd(number.abs()),
        })
    }

    fn value(&mut self, element: Element<'a>, scopes: &Scopes<'a>, scope: Scope) -> Result<Value, Error> {
        let constant = |number| Ok(Value { number, shape: Shape::Constant });
        element.check_unit()?;
        match element.tag() {
            "histogram" => {
                self.met_histogram = true;
                Err(element.error(
                    "the standard and SCRAM give a <histogram> different values; put the value that is meant in its place",
                ))
            }
            "float" | "int" => constant(element.parsed("value", "a number")?),
            "bool" | "constant" => constant(truth(element.truth()?)),
            "system-mission-time" | "mission-time" => {
                Ok(Value { number: self.mission, shape: Shape::MissionTime })
            }
            _ if self.depth == MAX_XML_DEPTH => Err(element.error(format_args!(
                "this is nested more than {MAX_XML_DEPTH} deep, counting through parameters"
            ))),
            tag => {
                let evaluate = if tag == "parameter" { Self::parameter } else { Self::call };
                self.depth += 1;
                let value = stacker::maybe_grow(64 << 10, 4 << 20, || evaluate(self, element, scopes, scope));
                self.depth -= 1;
                value
            }
        }
    }

    fn parameter(
        &mut self,
        reference: Element<'a>,
        scopes: &Scopes<'a>,
        scope: Scope,
    ) -> Result<Value, Error> {
        let name = reference.need("name")?;
        let at = self.names.find(scopes, scope, name, |_| true);
        let at = at.ok_or_else(|| reference.error(format_args!("there is no parameter `{name}`")))?;
        let (definition, scope) = (self.all[at].0, self.all[at].1);
        let value = match std::mem::replace(&mut self.all[at].2, Slot::Begun) {
            Slot::Done(value) => value,
            Slot::Begun => {
                return Err(reference.error(format_args!("the parameter `{name}` depends on itself")));
            }
            Slot::Waiting => {
                let value = self.value(definition.exactly::<1>()?[0], scopes, scope);
                value.inspect_err(|_| self.all[at].2 = Slot::Waiting)?
            }
        };
        self.all[at].2 = Slot::Done(value.clone());
        Ok(value)
    }

    fn call(&mut self, element: Element<'a>, scopes: &Scopes<'a>, scope: Scope) -> Result<Value, Error> {
        let (tag, mut arguments) = (element.tag(), Vec::new());
        for child in element.children()? {
            let parts = if child.tag() == "case" { child.exactly::<2>()?.to_vec() } else { vec![child] };
            for part in parts {
                arguments.push(self.value(part, scopes, scope)?);
            }
        }
        let numbers: Vec<_> = arguments.iter().map(|it| it.number).collect();
        let law = match (tag, &numbers[..]) {
            ("exponential" | "GLM" | "Weibull" | "periodic-test", all)
                if !all.iter().all(|it| (0.0..f64::INFINITY).contains(it)) =>
            {
                return Err(
                    element.error(format_args!("the arguments of <{tag}> must be finite, and not negative"))
                );
            }
            ("exponential", &[rate, time]) => Some((Law::Rate(rate.abs()), time)),
            ("periodic-test", &[rate, interval, first, time]) if interval > 0.0 => {
                Some((Law::Tested { rate: rate.abs(), first: first.abs(), interval }, time))
            }
            _ => None,
        };
        let number = law.as_ref().map_or_else(|| apply(tag, &numbers), |(law, time)| law.at(*time));
        let number = number.ok_or_else(|| {
            element.error(format_args!(
                "<{tag}> is no known expression, or cannot take the arguments {numbers:?}"
            ))
        })?;
        let varying: Vec<_> =
            arguments.iter().map(|it| &it.shape).skip_while(|it| **it == Shape::Constant).collect();
        let shape = match (&varying[..], law) {
            ([], _) => Shape::Constant,
            ([Shape::MissionTime], Some((law, _))) => Shape::Law(law),
            _ => Shape::Varying,
        };
        Ok(Value { number, shape })
    }
}

fn truth(value: bool) -> f64 {
    u8::from(value).into()
}

/// The value of the operation `tag`, if it takes these arguments.
fn apply(tag: &str, arguments: &[f64]) -> Option<f64> {
    let fold = |operation: fn(f64, f64) -> f64| arguments.iter().copied().reduce(operation);
    Some(match (tag, arguments) {
        ("pi", []) => std::f64::consts::PI,
        ("add", _) => fold(|a, b| a + b)?,
        ("sub", _) => fold(|a, b| a - b)?,
        ("mul", _) => fold(|a, b| a * b)?,
        ("div", _) => fold(|a, b| a / b)?,
        // Unlike `f64::min`, these do not pass over what is not a number.
        ("min", _) => fold(|a, b| if a.is_nan() || a < b { a } else { b })?,
        ("max", _) => fold(|a, b| if a.is_nan() || a > b { a } else { b })?,
        ("mean", _) => fold(|a, b| a + b)? / arguments.len() as f64,
        ("and", _) => truth(arguments.iter().all(|&it| it != 0.0)),
        ("or", _) => truth(arguments.iter().any(|&it| it != 0.0)),
        ("mod", &[a, b]) => a.trunc() % b.trunc(),
        ("pow", &[a, b]) => libm::pow(a, b),
        ("eq", [a, b]) => truth(a == b),
        ("df", [a, b]) => truth(a != b),
        ("lt", [a, b]) => truth(a < b),
        ("gt", [a, b]) => truth(a > b),
        ("leq", [a, b]) => truth(a <= b),
        ("geq", [a, b]) => truth(a >= b),
        ("ite", [_, _, _]) | ("switch", _) => {
            let (cases, &[otherwise]) = arguments.as_chunks() else { return None };
            cases.iter().find(|[condition, _]| *condition != 0.0).map_or(otherwise, |&[_, value]| value)
        }

        ("GLM", &[on_demand, rate, repair, time]) if on_demand <= 1.0 => {
            let both = rate + repair;
            on_demand * libm::exp(-both * time)
                + if both > 0.0 { rate / both * exposed(both * time) } else { 0.0 }
        }
        ("Weibull", &[scale, shape, delay, time]) if scale > 0.0 && shape > 0.0 => {
            exposed(libm::pow((time - delay).max(0.0) / scale, shape))
        }
        ("periodic-test", [parameters @ .., time]) => Periodic::new(parameters)?.unavailability(*time),

        ("uniform-deviate", [least, most]) => (least + most) / 2.0,
        ("normal-deviate", &[mean, _]) | ("lognormal-deviate", &[mean, _, _]) => mean,
        ("lognormal-deviate", [mu, sigma]) => libm::exp(mu + sigma * sigma / 2.0),
        ("gamma-deviate", [shape, scale]) => shape * scale,
        ("beta-deviate", [alpha, beta]) => alpha / (alpha + beta),
        (_, &[argument]) => function(tag)?(argument),
        _ => return None,
    })
}

fn function(tag: &str) -> Option<fn(f64) -> f64> {
    Some(match tag {
        "neg" => |it| -it,
        "not" => |it| truth(it == 0.0),
        "abs" => f64::abs,
        "ceil" => f64::ceil,
        "floor" => f64::floor,
        "sqrt" => f64::sqrt,
        "exp" => libm::exp,
        "log" => libm::log,
        "log10" => libm::log10,
        "sin" => libm::sin,
        "cos" => libm::cos,
        "tan" => libm::tan,
        "asin" => libm::asin,
        "acos" => libm::acos,
        "atan" => libm::atan,
        "sinh" => libm::sinh,
        "cosh" => libm::cosh,
        "tanh" => libm::tanh,
        _ => return None,
    })
}
