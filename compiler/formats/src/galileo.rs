//! Dynamic fault trees in the Galileo format, as Storm reads it. Rates are taken to be per hour.

use std::collections::HashSet;
use std::fmt::Display;

use faultweave_fta::{Dependency, Forest, Gate, Kind, Law, NodeId, Restriction, Ties, Top};
use indexmap::{IndexMap, IndexSet};
use logos::Logos;

use crate::Error;
use crate::text::{self, Placed};
use crate::trees::{Trees, cycle_message, some_names};

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Token {
    #[token(";")]
    End,
    #[token("=")]
    Equals,
    #[regex(r#""[^"\r\n]+""#)]
    #[regex(r#"[^\s";=/]+"#)]
    #[regex(r"(pand|por)<=")]
    Word,
}

/// All up to a `;`.
struct Statement<'a> {
    line: usize,
    words: Vec<&'a str>,
}

impl Statement<'_> {
    fn error(&self, message: impl Display) -> Error {
        Error(format!("line {}: {message}", self.line))
    }

    /// A number from 0 to `most`.
    fn number(&self, key: &str, text: &str, most: f64) -> Result<f64, Error> {
        let range = if most == 1.0 { "from 0 to 1" } else { "that is not negative" };
        let number = unquoted(text).parse().ok().filter(|it| (0.0..=most).contains(it));
        number
            .map(f64::abs)
            .ok_or_else(|| self.error(format_args!("`{key}` is a number {range}, not `{text}`")))
    }

    /// The word after the name, unless it begins the attributes of an event.
    fn kind(&self) -> Option<String> {
        let kind = self.words.get(1)?.to_lowercase();
        (kind == "pdep" || self.words.get(2) != Some(&"=")).then_some(kind)
    }

    /// Whether it states a rule about other elements, and cannot fail itself.
    fn is_rule(&self) -> bool {
        matches!(self.kind().as_deref(), Some("fdep" | "pdep" | "seq" | "mutex"))
    }
}

fn unquoted(word: &str) -> &str {
    word.trim_matches('"')
}

fn statements(text: &str) -> Result<Vec<Statement<'_>>, Error> {
    let (mut all, mut current) = (Vec::new(), None);
    let unreadable = |_: &str| "a name or a comment is empty or not closed, or a `/` is stray".into();
    for Placed { token, span, line } in text::tokens(text, unreadable)? {
        match token {
            Token::End => all.extend(current.take()),
            _ => current.get_or_insert(Statement { line, words: Vec::new() }).words.push(&text[span]),
        }
    }
    current.map_or(Ok(all), |last| Err(last.error("this does not end in `;`")))
}

struct Reader<'a> {
    forest: Forest,
    /// The definition of each name. Its position is its node.
    elements: IndexMap<&'a str, &'a Statement<'a>>,
    /// The events that state no `dorm`.
    unstated: HashSet<NodeId>,
    /// The spares of each spare gate, with the dormancy that the gate's name implies.
    implied: Vec<(Vec<NodeId>, Option<f64>)>,
}

/// Reads a tree.
pub fn read(bytes: &[u8]) -> Result<Trees, Error> {
    let text = text::decode(bytes)?;
    let statements = statements(&text)?;
    let mut reader = Reader {
        forest: Forest::default(),
        elements: IndexMap::new(),
        unstated: HashSet::new(),
        implied: Vec::new(),
    };
    let mut top = None;
    for statement in &statements {
        let name = unquoted(statement.words[0]);
        match statement.words[0].to_lowercase().as_str() {
            "toplevel" if top.replace(statement).is_none() && statement.words.len() == 2 => {}
            "toplevel" => return Err(statement.error("a file has one `toplevel NAME;`")),
            "param" => {
                return Err(statement.error("parameters are not supported; put numbers in their place"));
            }
            _ if reader.elements.insert(name, statement).is_some() => {
                return Err(statement.error(format_args!("`{name}` is defined twice")));
            }
            _ => _ = reader.forest.add(name, Kind::Constant(false)),
        }
    }
    let top = top.ok_or_else(|| Error::of("there is no `toplevel NAME;`"))?;
    let node = reader.failing(top, &top.words[1..])?[0];
    reader.forest.tops.push(Top { name: unquoted(top.words[1]).into(), title: None, node });
    for id in (0..reader.elements.len()).map(NodeId::new) {
        reader.define(id)?;
    }
    if let Some(cycle) = reader.forest.cycle() {
        let message = cycle_message(&reader.forest, &cycle);
        return Err(reader.elements[cycle[0].index()].error(message));
    }
    let warnings = reader.dormancy_warnings();
    Ok(Trees { forest: reader.forest, warnings, refused: Vec::new() })
}

impl Reader<'_> {
    fn find(&self, statement: &Statement<'_>, word: &str) -> Result<NodeId, Error> {
        let at = self.elements.get_index_of(unquoted(word));
        at.map(NodeId::new)
            .ok_or_else(|| statement.error(format_args!("`{}` is not defined", unquoted(word))))
    }

    /// The events and gates that `words` name, of which there must be some.
    fn failing(&self, statement: &Statement<'_>, words: &[&str]) -> Result<Vec<NodeId>, Error> {
        let mut nodes = words.iter().map(|word| self.find(statement, word)).collect::<Result<Vec<_>, _>>()?;
        let is_order =
            |id: &&NodeId| matches!(self.elements[id.index()].kind().as_deref(), Some("seq" | "mutex"));
        if let Some(&id) = nodes.iter().find(is_order) {
            let name = &self.forest.nodes[id].name;
            return Err(statement.error(format_args!(
                "`{name}` only restricts the order of failures, and tools differ on whether it fails itself; take it out of this list, and put an `and` of its events there if it should"
            )));
        }
        // Dependencies are often listed as inputs, only so that a drawing has a place for them.
        nodes.retain(|id| !self.elements[id.index()].is_rule());
        if nodes.is_empty() { Err(statement.error("this names no event and no gate")) } else { Ok(nodes) }
    }

    fn define(&mut self, id: NodeId) -> Result<(), Error> {
        let (statement, name) = (self.elements[id.index()], self.forest.nodes[id].name.clone());
        let Some(kind) = statement.kind() else { return self.event(id, statement) };
        let (probability, words) = match statement.words[2..] {
            ["=", number, ref words @ ..] => (statement.number("pdep", number, 1.0)?, words),
            _ if kind == "pdep" => {
                return Err(statement.error("`pdep` takes its probability, as in `pdep=0.2`"));
            }
            ref words => (1.0, words),
        };
        let mut inputs = self.failing(statement, words)?;
        let gate = match kind.as_str() {
            "and" => Gate::And,
            "or" => Gate::Or,
            "pand" | "pand-incl" | "pand<=" => Gate::Pand(Ties::InOrder),
            "pand-excl" | "pand<" => Gate::Pand(Ties::OutOfOrder),
            "por" | "por-incl" | "por<=" => Gate::Por(Ties::InOrder),
            "por-excl" | "por<" => Gate::Por(Ties::OutOfOrder),
            "wsp" | "spare" | "csp" | "hsp" => {
                let implied = [("csp", 0.0), ("hsp", 1.0)].into_iter().find(|it| it.0 == kind);
                self.implied.push((inputs[1..].to_vec(), implied.map(|it| it.1)));
                Gate::Spare
            }
            "seq" | "mutex" => {
                self.forest.restrictions.push(Restriction {
                    name,
                    exclusive: kind == "mutex",
                    members: inputs,
                });
                return Ok(());
            }
            "fdep" | "pdep" => {
                let mut trigger = inputs.remove(0);
                if inputs.is_empty() || inputs.iter().any(|it| self.elements[it.index()].kind().is_some()) {
                    return Err(
                        statement.error("a dependency has a trigger, and then one or more basic events")
                    );
                }
                if probability < 1.0 {
                    let spreads = self.forest.add(&name, Kind::event(Law::Initial(probability)));
                    trigger = self.forest.formula(Gate::And, vec![trigger, spreads]);
                }
                self.forest.dependencies.push(Dependency { name, trigger, dependents: inputs });
                return Ok(());
            }
            _ => vote(&kind, inputs.len()).map_err(|message| statement.error(message))?,
        };
        self.forest.nodes[id].kind = Kind::Gate(gate, inputs);
        Ok(())
    }

    fn event(&mut self, id: NodeId, statement: &Statement<'_>) -> Result<(), Error> {
        let (mut law, mut dormancy) = (None, None);
        for attribute in statement.words[1..].chunks(3) {
            let &[key, "=", value] = attribute else {
                return Err(
                    statement.error(format_args!("expected `NAME=NUMBER` or `;` at `{}`", attribute[0]))
                );
            };
            let number = |most| statement.number(key, value, most);
            let is_repeated = match key.to_lowercase().as_str() {
                "lambda" => law.replace(Law::Rate(number(1e100)?)).is_some(),
                "prob" => law.replace(Law::Initial(number(1.0)?)).is_some(),
                "dorm" => dormancy.replace(number(1e100)?).is_some(),
                // These values change nothing.
                "repair" | "res" if number(f64::MAX)? == 0.0 => false,
                "cov" | "repl" | "phases" if number(f64::MAX)? == 1.0 => false,
                _ => {
                    return Err(statement.error(format_args!(
                        "`{key}={value}` is not supported; only `lambda`, `prob` and `dorm` are"
                    )));
                }
            };
            if is_repeated {
                return Err(statement.error("an event has one `lambda` or `prob`, and one `dorm`"));
            }
        }
        self.unstated.extend(dormancy.is_none().then_some(id));
        self.forest.nodes[id].kind =
            Kind::Event { law: law.unwrap_or_else(Law::missing), dormancy: dormancy.unwrap_or(1.0) };
        Ok(())
    }

    /// Only `dorm` makes a spare dormant, as in Storm. This names the events for which their gate says otherwise.
    fn dormancy_warnings(&self) -> Vec<String> {
        let (mut hot, mut stated, mut seen) = (IndexSet::new(), IndexSet::new(), HashSet::new());
        for (spares, implied) in &self.implied {
            let mut pending = Vec::from_iter(spares.iter().rev().copied());
            while let Some(id) = pending.pop() {
                let node = &self.forest.nodes[id];
                if !seen.insert((id, implied.map(f64::to_bits))) {
                    continue;
                }
                pending.extend(node.inputs().iter().rev());
                match node.kind {
                    Kind::Event { dormancy, .. } if *implied == Some(dormancy) => {}
                    Kind::Event { .. } if self.unstated.contains(&id) => _ = hot.insert(&node.name[..]),
                    Kind::Event { .. } if implied.is_some() => _ = stated.insert(&node.name[..]),
                    _ => {}
                }
            }
        }
        let warnings = [
            (
                hot,
                "a spare without `dorm` is taken as hot, which is the safe side; write `dorm=0` if it is cold, for",
            ),
            (stated, "`dorm` is taken as stated, though `csp` or `hsp` implies another, for"),
        ];
        let warnings = warnings.into_iter().filter(|(names, _)| !names.is_empty());
        warnings.map(|(names, text)| format!("{text} {}", some_names(&Vec::from_iter(names)))).collect()
    }
}

/// The gate `2of3` or `vot2`.
fn vote(kind: &str, inputs: usize) -> Result<Gate, String> {
    let numbers = match kind.strip_prefix("vot") {
        Some(needed) => needed.parse().ok().zip(Some(inputs)),
        None => kind.split_once("of").and_then(|(needed, of)| needed.parse().ok().zip(of.parse().ok())),
    };
    match numbers {
        Some((needed, of)) if of == inputs && (1..=of).contains(&needed) => Ok(Gate::AtLeast(needed)),
        Some(_) => Err(format!("`{kind}` does not fit a gate with {inputs} inputs")),
        None => Err(format!("`{kind}` is no kind of gate")),
    }
}
