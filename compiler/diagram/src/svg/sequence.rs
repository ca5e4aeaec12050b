//! A sequence chart: a column for each lifeline, and each row below the one before.

use faultweave_model::ir::Span;

use super::block::{Block, ROW};
use super::canvas::{Canvas, Path, Rect};
use crate::Picture;
use crate::chart::{Chart, Row};
use crate::text::Tone;

/// The room for a row of text on a lifeline or an arrow, and across the chart.
const ROOM: f64 = 230.0;
const WIDE_ROOM: f64 = 560.0;
const GAP: f64 = 6.0;

/// The names are repeated at the first step after this much height, so that a long chart can be read anywhere.
const NAMES_EVERY: f64 = 900.0;

/// A row of the chart with its text, or with `None` the names of the lifelines.
type Band<'c> = Option<(&'c Row, Block)>;

/// Draws a run.
pub fn sequence(chart: &Chart) -> Picture {
    let names = Vec::from_iter(chart.lanes.iter().map(|name| Block::of(name, ROOM)));
    let names_height = names.iter().map(|name| name.height).fold(ROW, f64::max) + 2.0 * GAP;
    let height = |band: &Band<'_>| match band {
        None => names_height + 2.0 * GAP,
        Some((Row::Remark(_), text)) => text.height + 3.0,
        Some((_, text)) => text.height + 2.0 * GAP + 2.0,
    };
    let (mut bands, mut since_names) = (vec![None], 0.0);
    for row in &chart.rows {
        if matches!(row, Row::Divider(_)) && since_names > NAMES_EVERY {
            bands.push(None);
            since_names = 0.0;
        }
        let band = Some((row, text(row)));
        since_names += height(&band);
        bands.push(band);
    }
    let xs = columns(&names, &bands);
    let (left, right) =
        (-names[0].width / 2.0 - 2.0 * GAP, xs[xs.len() - 1] + names[xs.len() - 1].width / 2.0 + 2.0 * GAP);

    let mut canvas = Canvas::default();
    let mut top = 0.0;
    let bottom = bands.iter().map(height).sum::<f64>() + GAP;
    xs.iter().for_each(|&x| canvas.path(Path::from((x, GAP)).line((x, bottom)), "rule dashed", Span::NONE));
    for band in &bands {
        let middle = top + height(band) / 2.0;
        match band {
            None => {
                for ((name, line), &x) in names.iter().zip(&chart.lanes).zip(&xs) {
                    let rect = Rect::below((x, top + GAP), name.width + 4.0 * GAP, names_height);
                    canvas.rect(rect, 0.0, "box", line.span);
                    canvas.centred(name, (x, rect.y));
                }
            }
            Some((Row::Divider(_), text)) => {
                canvas.path(Path::from((left, middle)).line((right, middle)), "rule", Span::NONE);
                let tag = Rect {
                    x: left + text.width / 2.0 + GAP,
                    y: middle,
                    width: text.width + 2.0 * GAP,
                    height: text.height + 4.0,
                };
                canvas.rect(tag, 2.0, "gate rule", Span::NONE);
                canvas.flush_left(text, (left + GAP, middle - text.height / 2.0));
            }
            Some((Row::Remark(_), text)) => {
                canvas.rect(
                    Rect::below((left + GAP + text.width / 2.0, top), text.width, text.height + 3.0),
                    0.0,
                    "paper",
                    Span::NONE,
                );
                canvas.flush_left(text, (left + GAP, top + 1.5));
            }
            Some((Row::Note(lane, lines), text)) => {
                let rect = Rect {
                    x: xs[*lane],
                    y: middle,
                    width: text.width + 2.0 * GAP,
                    height: text.height + GAP,
                };
                let is_fault = lines.iter().any(|line| line.tone == Tone::Fault);
                canvas.rect(rect, 7.0, if is_fault { "box fault" } else { "box rule" }, Span::NONE);
                canvas.centred(text, (rect.x, middle));
            }
            Some((Row::Arrow(from, to, line), text)) => {
                let from = xs[*from];
                let to = xs[*to];
                let y = top + text.height + GAP + 1.0;
                let is_fault = line.tone == Tone::Fault;
                canvas.label(text, (from.midpoint(to), y - 3.0 - text.height / 2.0));
                canvas.path(
                    Path::from((from, y)).line((to, y)),
                    if is_fault { "fault" } else { "" },
                    line.span,
                );
                canvas.circle((from, y), 2.0, "solid", Span::NONE);
                canvas.arrowhead((to, y), ((to - from).signum(), 0.0), is_fault);
            }
        }
        top += height(band);
    }
    canvas.finish("Sequence chart of a run", &[])
}

fn text(row: &Row) -> Block {
    match row {
        Row::Divider(line) | Row::Remark(line) => Block::of(line, WIDE_ROOM),
        Row::Arrow(_, _, line) => Block::of(line, ROOM),
        Row::Note(_, lines) => Block::new(lines, ROOM),
    }
}

/// The place of each lifeline: as far left as the names, the notes and the labels of the arrows allow.
fn columns(names: &[Block], bands: &[Band<'_>]) -> Vec<f64> {
    // For each lane, those to its left that it must keep a distance from.
    let mut distances = vec![Vec::new(); names.len() + 1];
    for (left, pair) in names.windows(2).enumerate() {
        distances[left + 1].push((left, pair[0].width.midpoint(pair[1].width) + 7.0 * GAP));
    }
    for (row, text) in bands.iter().flatten() {
        match **row {
            Row::Arrow(from, to, _) => distances[from.max(to)].push((from.min(to), text.width + 5.0 * GAP)),
            Row::Note(lane, _) => {
                let distance = text.width / 2.0 + 3.0 * GAP;
                distances[lane].extend(lane.checked_sub(1).map(|left| (left, distance)));
                distances[lane + 1].push((lane, distance));
            }
            Row::Divider(_) | Row::Remark(_) => {}
        }
    }
    let mut xs = Vec::<f64>::new();
    for distances in &distances[..names.len()] {
        xs.push(distances.iter().map(|&(left, distance)| xs[left] + distance).fold(0.0, f64::max));
    }
    xs
}
