//! The part of JavaScript that guards and actions are written in.

use logos::Logos;

use crate::limits::MAX_SCRIPT_TOKENS;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Bool(bool),
    Int(i64),
    Text(String),
    Var(String),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
}

/// An assignment. `x++` and `x += e` are written out.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, Logos, PartialEq)]
#[logos(skip r"[ \t\r]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Token<'a> {
    #[regex(r"(global\.)?[\p{L}_$][\w$]*")]
    Word(&'a str),
    #[regex(r"0|[1-9][0-9]*", |lexer| lexer.slice().parse::<i32>().ok())]
    Int(i32),
    #[regex(r#""[^"\\]*"|'[^'\\]*'"#, |lexer| &lexer.slice()[1..lexer.slice().len() - 1])]
    Text(&'a str),
    #[regex(r"[=!]==?|[-+*%<>]=?|\+\+|--|&&|\|\||[=!(){};\n]")]
    Mark(&'a str),
}

/// The binary operators, loosest first. Division is missing because JavaScript's gives fractions.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "%"]];

/// How tightly an operator binds.
pub fn level(operator: &str) -> usize {
    LEVELS.iter().position(|level| level.contains(&operator)).unwrap_or(LEVELS.len())
}

impl Expr {
    /// The expression that has, before `assignments`, the value that this has after them. None if it grows too large.
    pub fn before(&self, assignments: &[Assignment]) -> Option<Expr> {
        assignments.iter().rev().try_fold(self.clone(), |expr, assignment| {
            let (expr, mut size) = (expr.substituted(assignment), 0);
            expr.walk(&mut |_| size += 1);
            (size <= MAX_SCRIPT_TOKENS).then_some(expr)
        })
    }

    fn substituted(&self, assignment: &Assignment) -> Expr {
        let inner = |it: &Expr| Box::new(it.substituted(assignment));
        match self {
            Expr::Var(name) if *name == assignment.name => assignment.value.clone(),
            Expr::Unary(operator, operand) => Expr::Unary(operator, inner(operand)),
            Expr::Binary(operator, left, right) => Expr::Binary(operator, inner(left), inner(right)),
            other => other.clone(),
        }
    }

    /// Calls `visit` on it and on each of its parts.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        match self {
            Expr::Unary(_, operand) => operand.walk(visit),
            Expr::Binary(_, left, right) => [left, right].iter().for_each(|it| it.walk(visit)),
            _ => {}
        }
    }
}

/// The guard, if all of it is understood. `rename` gives each variable its full name.
pub fn guard(text: &str, rename: &dyn Fn(&str) -> String) -> Option<Expr> {
    let tokens = Token::lexer(text.trim().trim_end_matches(';')).filter(|it| *it != Ok(Token::Mark("\n")));
    whole(&tokens.collect::<Result<Vec<_>, _>>().ok()?, rename)
}

/// The assignments of an action, if it consists of nothing else.
pub fn action(text: &str, rename: &dyn Fn(&str) -> String) -> Option<Vec<Assignment>> {
    let tokens = Token::lexer(text).collect::<Result<Vec<_>, _>>().ok()?;
    let statements = tokens.split(|it| matches!(it, Token::Mark(";" | "\n"))).filter(|it| !it.is_empty());
    let assignment = |tokens: &[Token<'_>]| {
        let tokens =
            if let [Token::Word("var" | "let" | "const"), rest @ ..] = tokens { rest } else { tokens };
        let (name, mark, value) = match *tokens {
            [Token::Word(name), Token::Mark(mark @ ("++" | "--"))]
            | [Token::Mark(mark @ ("++" | "--")), Token::Word(name)] => (rename(name), mark, Expr::Int(1)),
            [Token::Word(name), Token::Mark(mark @ ("=" | "+=" | "-=" | "*=" | "%=")), ref rest @ ..] => {
                (rename(name), mark, whole(rest, rename)?)
            }
            _ => return None,
        };
        let value = match ["+", "-", "*", "%"].into_iter().find(|operator| mark.starts_with(operator)) {
            Some(operator) => Expr::Binary(operator, Expr::Var(name.clone()).into(), value.into()),
            None => value,
        };
        Some(Assignment { name, value })
    };
    statements.map(assignment).collect()
}

fn whole(mut tokens: &[Token<'_>], rename: &dyn Fn(&str) -> String) -> Option<Expr> {
    let expr = (tokens.len() <= MAX_SCRIPT_TOKENS).then(|| binary(&mut tokens, 0, rename))?;
    expr.filter(|_| tokens.is_empty())
}

fn binary(tokens: &mut &[Token<'_>], loosest: usize, rename: &dyn Fn(&str) -> String) -> Option<Expr> {
    let mut left = match *tokens.split_off_first()? {
        Token::Word(word @ ("true" | "True" | "false" | "False")) => Expr::Bool(word.len() == "true".len()),
        Token::Word(name) => Expr::Var(rename(name)),
        Token::Int(value) => Expr::Int(value.into()),
        Token::Text(text) => Expr::Text(text.into()),
        Token::Mark("!") => Expr::Unary("!", binary(tokens, LEVELS.len(), rename)?.into()),
        Token::Mark("-") => match binary(tokens, LEVELS.len(), rename)? {
            Expr::Int(value) => Expr::Int(-value),
            operand => Expr::Unary("-", operand.into()),
        },
        Token::Mark("(") => {
            binary(tokens, 0, rename).filter(|_| tokens.split_off_first() == Some(&Token::Mark(")")))?
        }
        Token::Mark(_) => return None,
    };
    // `===` and `!==` are read as `==` and `!=`: both sides must have one type anyway.
    while let Some(Token::Mark(mark)) = tokens.first()
        && let Some(operator) =
            LEVELS[loosest..].concat().into_iter().find(|it| *it == &mark[..mark.len().min(2)])
    {
        tokens.split_off_first();
        left = Expr::Binary(operator, left.into(), binary(tokens, level(operator) + 1, rename)?.into());
    }
    Some(left)
}
