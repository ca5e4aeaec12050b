//! The symbols of fault trees, as in IEC 61025 and the Fault Tree Handbook (NUREG-0492).

use faultweave_model::ir::Span;

use super::block::Block;
use super::canvas::{Canvas, Path, Point, Rect};
use crate::graph::Symbol;
use crate::text::Line;

/// The height of a symbol, and half its width.
const HEIGHT: f64 = 34.0;
const HALF: f64 = 17.0;

/// The room for the words of a gate that has no standard symbol.
const ROOM: f64 = 112.0;

fn words(text: &str) -> Block {
    Block::of(&Line::plain(text), ROOM)
}

pub fn height(symbol: &Symbol) -> f64 {
    match symbol {
        Symbol::Timed(text) => HEIGHT.max(words(text).height + 10.0),
        _ => HEIGHT,
    }
}

/// Draws a symbol that hangs from a point. It covers the line that runs down behind it.
pub fn draw(canvas: &mut Canvas, symbol: &Symbol, (x, top): Point, span: Span) {
    let at = |dx: f64, dy: f64| (x + dx, top + dy);
    let and = || {
        let dome = Path::from(at(-HALF, HEIGHT)).line(at(-HALF, HALF)).curve(
            at(-HALF, 7.6),
            at(-9.4, 0.0),
            at(0.0, 0.0),
        );
        dome.curve(at(9.4, 0.0), at(HALF, 7.6), at(HALF, HALF)).line(at(HALF, HEIGHT)).close()
    };
    let or = |half: f64| {
        let left = Path::from(at(-half, HEIGHT)).curve(at(-half, 16.0), at(-half * 0.7, 6.0), at(0.0, 0.0));
        let right = left.curve(at(half * 0.7, 6.0), at(half, 16.0), at(half, HEIGHT));
        right.curve(at(half / 2.0, HEIGHT - 8.0), at(-half / 2.0, HEIGHT - 8.0), at(-half, HEIGHT)).close()
    };
    let peak = |base: f64| Path::from(at(-HALF, HEIGHT)).line(at(0.0, base)).line(at(HALF, HEIGHT));
    match symbol {
        Symbol::Same => {}
        Symbol::Basic => canvas.circle(at(0.0, 13.0), 13.0, "box", span),
        Symbol::And => canvas.path(and(), "gate", span),
        Symbol::Or => canvas.path(or(HALF), "gate", span),
        Symbol::Xor => {
            canvas.path(or(HALF), "gate", span);
            canvas.path(peak(0.0), "", span);
        }
        Symbol::PriorityAnd => {
            canvas.path(and(), "gate", span);
            canvas.path(Path::from(at(-HALF, HEIGHT - 6.0)).line(at(HALF, HEIGHT - 6.0)), "", span);
        }
        Symbol::Vote(least, of) => {
            let text = words(&format!("{least}/{of}"));
            canvas.path(or(HALF.max(text.width / 2.0 + 9.0)), "gate", span);
            canvas.centred(&text, at(0.0, 18.0));
        }
        Symbol::Not => {
            canvas.path(peak(8.0).close(), "gate", span);
            canvas.circle(at(0.0, 4.0), 4.0, "gate", span);
        }
        Symbol::Inhibit => {
            let corners = [at(15.0, 8.5), at(15.0, 25.5), at(0.0, HEIGHT), at(-15.0, 25.5), at(-15.0, 8.5)];
            canvas.path(corners.into_iter().fold(Path::from(at(0.0, 0.0)), Path::line).close(), "gate", span);
        }
        Symbol::Timed(text) => {
            let (text, height) = (words(text), height(symbol));
            canvas.rect(Rect::below((x, top), text.width + 20.0, height), 14.0, "gate", span);
            canvas.centred(&text, at(0.0, height / 2.0));
        }
    }
}

/// Draws the triangle that stands for the part with this number, or for one that is not drawn.
pub fn transfer(canvas: &mut Canvas, number: Option<usize>, (x, top): Point, span: Span) {
    let text = words(&number.map_or_else(|| "?".into(), |number| number.to_string()));
    let half = HALF.max(text.width + 6.0);
    canvas.path(
        Path::from((x, top)).line((x + half, top + HEIGHT)).line((x - half, top + HEIGHT)).close(),
        "box",
        span,
    );
    canvas.centred(&text, (x, top + HEIGHT - 10.0));
}
