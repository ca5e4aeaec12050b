//! The nodes and edges of a Graphviz digraph.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use logos::{Lexer, Logos};

use crate::Error;
use crate::limits::{MAX_NESTING, MAX_TRANSITIONS, Room};
use crate::text::{self, Placed};

/// The attributes that bear on what a machine does. The others are dropped.
const MEANINGFUL: [&str; 5] = ["label", "shape", "style", "color", "dir"];

/// A name or the value of an attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub text: Rc<str>,
    /// Whether it stood between angle brackets.
    pub is_html: bool,
}

pub type Attributes = IndexMap<&'static str, Text>;

pub struct Edge {
    pub from: Rc<str>,
    pub to: Rc<str>,
    pub attributes: Attributes,
    pub line: usize,
}

#[derive(Default)]
pub struct Digraph {
    /// In the order of their first mention.
    pub nodes: IndexMap<Rc<str>, Attributes>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Logos, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Token<'a> {
    #[regex(r"-?[\w.]+")]
    Word(&'a str),
    #[regex(r#""([^"\\]|\\(.|\n))*""#, quoted)]
    #[token("<", html)]
    Text(Text),
    #[token("->")]
    Arrow,
    #[regex(r"[\[\]{}=;,:+]", |lexer| lexer.slice().chars().next())]
    Mark(char),
}

fn quoted<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Text {
    let inner = &lexer.slice()[1..lexer.slice().len() - 1];
    Text {
        text: inner.replace("\\\r\n", "").replace("\\\n", "").replace("\\\"", "\"").into(),
        is_html: false,
    }
}

fn html<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Option<Text> {
    let (rest, mut depth) = (lexer.remainder(), 1);
    let end = rest.find(|it| {
        depth += i32::from(it == '<') - i32::from(it == '>');
        depth == 0
    })?;
    lexer.bump(end + 1);
    Some(Text { text: rest[..end].into(), is_html: true })
}

/// What holds between one pair of braces.
#[derive(Clone, Default)]
struct Scope {
    node: Attributes,
    edge: Attributes,
    depth: usize,
}

type Nodes = IndexSet<Rc<str>>;

struct Parser<'a> {
    /// The tokens still to read, the next one last.
    tokens: Vec<Placed<Token<'a>>>,
    last_line: usize,
    graph: Digraph,
    /// The names of the subgraphs so far.
    subgraphs: IndexSet<Rc<str>>,
    edges: Room,
}

/// Reads the one digraph of `text`.
pub fn parse(text: &str) -> Result<Digraph, Error> {
    let mut tokens = text::tokens(text, |rest| {
        let shown = String::from_iter(rest.chars().take_while(|it| !it.is_control()).take(20));
        format!("cannot read `{shown}` as part of a digraph")
    })?;
    let (last_line, edges) = (tokens.last().map_or(1, |it| it.line), Room::of(MAX_TRANSITIONS, "edges"));
    tokens.reverse();
    Parser { tokens, last_line, graph: Digraph::default(), subgraphs: IndexSet::new(), edges }.digraph()
}

impl Parser<'_> {
    fn line(&self) -> usize {
        self.tokens.last().map_or(self.last_line, |it| it.line)
    }

    fn expected(&self, what: &str) -> Error {
        Error(format!("line {}: expected {what}", self.line()))
    }

    fn eat(&mut self, wanted: Token<'_>) -> bool {
        self.tokens.pop_if(|it| it.token == wanted).is_some()
    }

    fn mark(&mut self, mark: char) -> bool {
        self.eat(Token::Mark(mark))
    }

    /// Whether a mark comes after `ahead` other tokens.
    fn sees(&self, ahead: usize, mark: char) -> bool {
        self.tokens.iter().nth_back(ahead).is_some_and(|it| it.token == Token::Mark(mark))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.tokens
            .pop_if(|it| matches!(it.token, Token::Word(word) if word.eq_ignore_ascii_case(keyword)))
            .is_some()
    }

    fn piece(&mut self) -> Result<Text, Error> {
        match self.tokens.pop_if(|it| matches!(it.token, Token::Word(_) | Token::Text(_))).map(|it| it.token)
        {
            Some(Token::Word(text)) => Ok(Text { text: text.into(), is_html: false }),
            Some(Token::Text(text)) => Ok(text),
            _ => Err(self.expected("a name or a quoted text")),
        }
    }

    fn text(&mut self) -> Result<Text, Error> {
        let first = self.piece()?;
        let mut text = first.text.to_string();
        while self.mark('+') {
            text += &self.piece()?.text;
        }
        Ok(Text { text: text.into(), ..first })
    }

    fn attributes(&mut self) -> Result<Attributes, Error> {
        let mut attributes = Attributes::new();
        while self.mark('[') {
            while !self.mark(']') {
                let key = self.text()?.text;
                let value = if self.mark('=') { self.text()? } else { Text::default() };
                attributes.extend(MEANINGFUL.into_iter().find(|it| **it == *key).zip(Some(value)));
                let _ = self.mark(',') || self.mark(';');
            }
        }
        Ok(attributes)
    }

    fn digraph(mut self) -> Result<Digraph, Error> {
        self.keyword("strict");
        if !self.keyword("digraph") {
            return Err(self.expected("`digraph`"));
        } else if !self.sees(0, '{') {
            self.text().map_err(|_| self.expected("`{`"))?;
        }
        self.block(Scope::default())?;
        match self.tokens.is_empty() {
            true => Ok(self.graph),
            false => Err(self.expected("the end of the file after one digraph")),
        }
    }

    /// Reads statements between braces, and gives the nodes that they name.
    fn block(&mut self, mut scope: Scope) -> Result<Nodes, Error> {
        if scope.depth > MAX_NESTING {
            return Err(Error(format!("line {}: this is nested more than {MAX_NESTING} deep", self.line())));
        } else if !self.mark('{') {
            return Err(self.expected("`{`"));
        }
        let mut nodes = Nodes::new();
        while !self.mark('}') {
            if self.tokens.is_empty() {
                return Err(self.expected("`}` before the end of the file"));
            } else if self.keyword("edge") {
                scope.edge.extend(self.attributes()?);
            } else if self.keyword("node") {
                scope.node.extend(self.attributes()?);
            } else if self.keyword("graph") {
                self.attributes()?;
            } else if self.sees(1, '=') {
                // An attribute of the graph.
                self.text()?;
                self.mark('=');
                self.text()?;
            } else if !self.mark(';') && !self.mark(',') {
                nodes.extend(self.statement(&scope)?);
            }
        }
        Ok(nodes)
    }

    /// Reads nodes, or edges from each node before an arrow to each node after it.
    fn statement(&mut self, scope: &Scope) -> Result<Nodes, Error> {
        let (line, mut ends) = (self.line(), vec![self.end(scope)?]);
        while self.eat(Token::Arrow) {
            ends.push(self.end(scope)?);
        }
        let own = self.attributes()?;
        if let [(nodes, End::List)] = &ends[..] {
            nodes.iter().for_each(|it| self.graph.nodes[it].extend(own.clone()));
        } else if ends.len() > 1 && ends.iter().any(|(_, end)| *end == End::Reopened) {
            return Err(Error(format!("line {line}: an edge cannot end at a subgraph that is opened twice")));
        }
        let attributes = Attributes::from_iter(scope.edge.clone().into_iter().chain(own));
        for ((sources, _), (targets, _)) in ends.iter().tuple_windows() {
            for (from, to) in sources.iter().cloned().cartesian_product(targets.iter().cloned()) {
                self.edges.take(1).map_err(|cause| cause.at(format_args!("line {line}")))?;
                self.graph.edges.push(Edge { from, to, attributes: attributes.clone(), line });
            }
        }
        Ok(ends.into_iter().flat_map(|(nodes, _)| nodes).collect())
    }

    /// Reads what can stand on one side of an arrow.
    fn end(&mut self, scope: &Scope) -> Result<(Nodes, End), Error> {
        if self.sees(0, '{') || self.keyword("subgraph") {
            let name = if self.sees(0, '{') { None } else { Some(self.text()?.text) };
            let is_new = name.is_none_or(|name| self.subgraphs.insert(name));
            let nodes = self.block(Scope { depth: scope.depth + 1, ..scope.clone() })?;
            return Ok((nodes, if is_new { End::Subgraph } else { End::Reopened }));
        }
        let mut nodes = Nodes::new();
        while nodes.is_empty() || !self.sees(1, '}') && self.mark(',') {
            let name = self.text()?.text;
            // The port that an edge is drawn to.
            while self.mark(':') {
                self.text()?;
            }
            self.graph.nodes.entry(name.clone()).or_insert_with(|| scope.node.clone());
            if self.graph.nodes.len() > MAX_TRANSITIONS {
                return Err(Error(format!(
                    "line {}: this passes the limit of {MAX_TRANSITIONS} nodes",
                    self.line()
                )));
            }
            nodes.insert(name);
        }
        Ok((nodes, End::List))
    }
}

/// How the nodes on one side of an arrow are given.
#[derive(PartialEq)]
enum End {
    List,
    Subgraph,
    /// A subgraph that has further nodes elsewhere.
    Reopened,
}
