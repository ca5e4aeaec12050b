//! Whether the values that a workbook stores for its formulas are out of date. Only plain arithmetic is worked out again.

use logos::Logos;

use super::figures::significant;
use super::grid::Grid;
use crate::limits::MAX_SCRIPT_TOKENS;
use crate::weave::real;

/// The largest range that is summed, which keeps the work linear.
const MAX_SUMMED: usize = 100;

/// How far a value may be off, since a workbook can store what it shows.
const TOLERANCE: f64 = 0.002;

#[derive(Clone, Copy, Debug, Logos, PartialEq)]
#[logos(skip " +")]
enum Token<'a> {
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", |lexer| lexer.slice().parse().ok())]
    Number(f64),
    #[regex(r"\$?[A-Z]{1,3}\$?[0-9]+", |lexer| place(lexer.slice()))]
    Place((usize, usize)),
    #[regex(r"\w+!|'[^']+'!", |lexer| lexer.slice().trim_end_matches('!').trim_matches('\''))]
    Sheet(&'a str),
    #[regex(r"[-+*/^%():]|SUM\(")]
    Mark(&'a str),
}

/// The operators, loosest first.
const LEVELS: [&[&str]; 3] = [&["+", "-"], &["*", "/"], &["^"]];

/// The row and the column of `$B$3`.
fn place(text: &str) -> Option<(usize, usize)> {
    let letters = text.bytes().filter(u8::is_ascii_uppercase);
    let column = letters.fold(0, |column, it| column * 26 + usize::from(it - b'A') + 1);
    let row: usize = text.trim_start_matches(|it: char| !it.is_ascii_digit()).parse().ok()?;
    Some((row.checked_sub(1)?, column - 1))
}

/// Names the first formula whose value does not follow from the cells that it reads. A 0 says only that it has none.
pub fn evidence(grids: &[Grid]) -> Option<String> {
    let mut cells = grids.iter().flat_map(|grid| {
        (0..grid.rows.len()).flat_map(move |row| (0..grid.width()).map(move |at| (grid, row, at)))
    });
    cells.find_map(|(grid, row, at)| {
        let cell = &grid.rows[row][at];
        let (formula, stored) = (cell.formula()?, cell.number.filter(|it| *it != 0.0)?);
        let tokens = Token::lexer(formula).collect::<Result<Vec<_>, _>>().ok();
        let tokens = tokens.filter(|it| it.len() <= MAX_SCRIPT_TOKENS)?;
        let mut reader = Formula { grids, grid, tokens: &tokens };
        let value = reader.binary(0).filter(|it| reader.tokens.is_empty() && it.is_finite())?;
        ((value - stored).abs() > TOLERANCE * stored.abs()).then(|| {
            let (place, value) = (grid.place(row, at), real(significant(value)));
            format!("{place} stores {}, though ={formula} gives {value}", cell.text)
        })
    })
}

struct Formula<'a> {
    grids: &'a [Grid],
    grid: &'a Grid,
    tokens: &'a [Token<'a>],
}

impl Formula<'_> {
    fn takes(&mut self, mark: &str) -> bool {
        self.tokens.first() == Some(&Token::Mark(mark)) && self.tokens.split_off_first().is_some()
    }

    fn binary(&mut self, level: usize) -> Option<f64> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|it| self.takes(it)) {
            let right = self.binary(level + 1)?;
            left = match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                _ => libm::pow(left, right),
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<f64> {
        let value = match *self.tokens.split_off_first()? {
            Token::Number(value) => value,
            Token::Place(place) => number(self.grid, place)?,
            Token::Sheet(name) => {
                let Token::Place(place) = *self.tokens.split_off_first()? else { return None };
                number(self.grids.iter().find(|it| it.name.as_deref() == Some(name))?, place)?
            }
            Token::Mark("-") => -self.operand()?,
            Token::Mark("+") => self.operand()?,
            Token::Mark("(") => self.binary(0).filter(|_| self.takes(")"))?,
            Token::Mark("SUM(") => self.sum()?,
            Token::Mark(_) => return None,
        };
        Some(if self.takes("%") { value / 100.0 } else { value })
    }

    fn sum(&mut self) -> Option<f64> {
        let [Token::Place(first), Token::Mark(":"), Token::Place(last), Token::Mark(")")] =
            *self.tokens.split_off(..4)?
        else {
            return None;
        };
        let places = itertools::iproduct!(first.0..=last.0, first.1..=last.1);
        let places = Vec::from_iter(places.take(MAX_SUMMED + 1));
        let is_small = (1..=MAX_SUMMED).contains(&places.len());
        is_small.then(|| places.iter().map(|&place| number(self.grid, place)).sum())?
    }
}

/// The number that a formula reads in a cell, if that is certain.
fn number(grid: &Grid, (row, at): (usize, usize)) -> Option<f64> {
    match grid.rows.get(row).and_then(|cells| cells.get(at)) {
        // A program may keep a value behind a merged cell.
        Some(cell) if cell.from_above || cell.from_left => None,
        Some(cell) if !cell.text.is_empty() => cell.number,
        _ => Some(0.0),
    }
}
