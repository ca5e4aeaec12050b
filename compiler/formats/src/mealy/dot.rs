//! The nodes and edges of a Graphviz digraph.

use indexmap::IndexMap;
use logos::{Lexer, Logos};

use crate::Error;

/// A name or the value of an attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub text: String,
    /// Whether it stood between angle brackets.
    pub is_html: bool,
}

pub type Attributes = IndexMap<String, Text>;

pub struct Edge {
    pub from: String,
    pub to: String,
    pub attributes: Attributes,
    pub line: usize,
}

#[derive(Default)]
pub struct Digraph {
    /// In the order of their first mention.
    pub nodes: IndexMap<String, Attributes>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Logos, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Token {
    #[regex(r"-?[\w.]+", |lexer| lexer.slice().to_owned())]
    Word(String),
    #[regex(r#""([^"\\]|\\(.|\n))*""#, quoted)]
    #[token("<", html)]
    Text(Text),
    #[token("->")]
    Arrow,
    #[regex(r"[\[\]{}=;,:+]", |lexer| lexer.slice().chars().next())]
    Mark(char),
}

fn quoted(lexer: &mut Lexer<'_, Token>) -> Text {
    let inner = &lexer.slice()[1..lexer.slice().len() - 1];
    Text { text: inner.replace("\\\r\n", "").replace("\\\n", "").replace("\\\"", "\""), is_html: false }
}

fn html(lexer: &mut Lexer<'_, Token>) -> Option<Text> {
    let (rest, mut depth) = (lexer.remainder(), 1);
    let end = rest.find(|it| {
        depth += i32::from(it == '<') - i32::from(it == '>');
        depth == 0
    })?;
    lexer.bump(end + 1);
    Some(Text { text: rest[..end].into(), is_html: true })
}

/// The tokens still to read, the next one last, each with its line.
struct Parser {
    tokens: Vec<(Token, usize)>,
    last_line: usize,
}

/// Reads the one digraph of `text`. Subgraphs only group, so their statements count as the graph's.
pub fn parse(text: &str) -> Result<Digraph, Error> {
    let (mut tokens, mut line, mut counted) = (Vec::new(), 1, 0);
    for (token, span) in Token::lexer(text).spanned() {
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let unreadable = |()| {
            let shown =
                String::from_iter(text[span.start..].chars().take_while(|it| !it.is_control()).take(20));
            Error(format!("line {line}: cannot read `{shown}` as part of a digraph"))
        };
        tokens.push((token.map_err(unreadable)?, line));
    }
    tokens.reverse();
    Parser { tokens, last_line: line }.digraph()
}

impl Parser {
    fn line(&self) -> usize {
        self.tokens.last().map_or(self.last_line, |token| token.1)
    }

    fn expected(&self, what: &str) -> Error {
        Error(format!("line {}: expected {what}", self.line()))
    }

    fn eat(&mut self, wanted: Token) -> bool {
        self.tokens.pop_if(|(token, _)| *token == wanted).is_some()
    }

    fn mark(&mut self, mark: char) -> bool {
        self.eat(Token::Mark(mark))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let is_it = |token: &Token| matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(keyword));
        self.tokens.pop_if(|(token, _)| is_it(token)).is_some()
    }

    fn piece(&mut self) -> Result<Text, Error> {
        match self.tokens.pop_if(|(token, _)| matches!(token, Token::Word(_) | Token::Text(_))) {
            Some((Token::Word(text), _)) => Ok(Text { text, is_html: false }),
            Some((Token::Text(text), _)) => Ok(text),
            _ => Err(self.expected("a name or a quoted text")),
        }
    }

    fn text(&mut self) -> Result<Text, Error> {
        let mut text = self.piece()?;
        while self.mark('+') {
            text.text += &self.piece()?.text;
        }
        Ok(text)
    }

    /// A node's name, less the port that an edge is drawn to.
    fn node(&mut self) -> Result<String, Error> {
        let name = self.text()?.text;
        while self.mark(':') {
            self.text()?;
        }
        Ok(name)
    }

    fn attributes(&mut self) -> Result<Attributes, Error> {
        let mut attributes = Attributes::new();
        while self.mark('[') {
            while !self.mark(']') {
                let key = self.text()?.text;
                attributes.insert(key, if self.mark('=') { self.text()? } else { Text::default() });
                let _ = self.mark(',') || self.mark(';');
            }
        }
        Ok(attributes)
    }

    fn open(&mut self) -> Result<(), Error> {
        let opened = self.mark('{') || self.text().is_ok() && self.mark('{');
        if opened { Ok(()) } else { Err(self.expected("`{`")) }
    }

    fn digraph(mut self) -> Result<Digraph, Error> {
        self.keyword("strict");
        if !self.keyword("digraph") {
            return Err(self.expected("`digraph`"));
        }
        self.open()?;
        // For each open brace, the attributes that its edges have by default.
        let (mut graph, mut scopes) = (Digraph::default(), vec![Attributes::new()]);
        while let Some(defaults) = scopes.last_mut() {
            if self.tokens.is_empty() {
                return Err(self.expected("`}` before the end of the file"));
            } else if self.mark('}') {
                scopes.pop();
            } else if self.mark('{') || self.keyword("subgraph") && self.open().map(|()| true)? {
                let inner = defaults.clone();
                scopes.push(inner);
            } else if self.keyword("edge") {
                defaults.extend(self.attributes()?);
            } else if self.keyword("node") || self.keyword("graph") {
                self.attributes()?;
            } else if !self.mark(';') && !self.mark(',') {
                self.statement(&mut graph, defaults)?;
            }
        }
        if self.tokens.is_empty() {
            Ok(graph)
        } else {
            Err(self.expected("the end of the file after one digraph"))
        }
    }

    fn statement(&mut self, graph: &mut Digraph, defaults: &Attributes) -> Result<(), Error> {
        let (line, mut names) = (self.line(), vec![self.node()?]);
        if self.mark('=') {
            return self.text().map(drop);
        }
        while self.eat(Token::Arrow) {
            names.push(self.node()?);
        }
        let own = self.attributes()?;
        for name in &names {
            let node = graph.nodes.entry(name.clone()).or_default();
            node.extend(own.clone().into_iter().filter(|_| names.len() == 1));
        }
        for pair in names.windows(2) {
            let attributes = defaults.clone().into_iter().chain(own.clone()).collect();
            graph.edges.push(Edge { from: pair[0].clone(), to: pair[1].clone(), attributes, line });
        }
        Ok(())
    }
}
