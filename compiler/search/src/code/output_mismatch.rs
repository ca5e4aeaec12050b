//! Comparing two sequences of outputs within a step, for [`Target::OutputMismatch`](crate::Target::OutputMismatch).

use faultweave_model::ir::EventId;

use super::builder::Builder;
use super::values::Val;
use super::{Alu, CellId, Op, Purpose, Reg, Status};

/// How many outputs one side may send in a step before it bails.
const MAX_LINES: usize = 10;

/// What one side has sent in this step: a line for each output, with its position in `events` and its arguments.
#[derive(Clone)]
pub(super) struct Transcript {
    events: Vec<EventId>,
    lines: Reg,
    /// The bounds of each column, and its cell in each line.
    columns: Vec<((i64, i64), Vec<CellId>)>,
}

impl Builder<'_> {
    /// Makes each step note the outputs of both sides of `pairs`.
    pub fn open_transcripts(&mut self, pairs: &[[EventId; 2]]) -> [Transcript; 2] {
        let mut bounds = vec![(0, pairs.len().max(1) as i64 - 1)];
        for &event in pairs.as_flattened() {
            for (column, (lo, hi)) in (1..).zip(self.model.events[event].cell_bounds()) {
                match bounds.get_mut(column) {
                    Some(known) => *known = (known.0.min(lo), known.1.max(hi)),
                    None => bounds.push((lo, hi)),
                }
            }
        }
        [0, 1].map(|side| {
            let mut cells = |bounds| {
                (0..MAX_LINES).map(|_| self.layout.add(bounds, Purpose::Scratch, "outputs", None)).collect()
            };
            let transcript = Transcript {
                events: pairs.iter().map(|pair| pair[side]).collect(),
                columns: bounds.iter().map(|&bounds| (bounds, cells(bounds))).collect(),
                lines: self.variable(0, MAX_LINES as i64, 0.into()),
            };
            self.transcripts.push(transcript.clone());
            transcript
        })
    }

    /// Adds an output to the transcripts that note it.
    pub fn transcribe(&mut self, event: EventId, args: &[Val]) {
        for Transcript { events, lines, columns } in self.transcripts.clone() {
            let Some(which) = events.iter().position(|&it| it == event) else { continue };
            let full = self.equal(self.get(lines), (MAX_LINES as i64).into());
            self.exit_if(full, Status::Bail);
            let line = self.get(lines).known_within((0, MAX_LINES as i64 - 1));
            let mut values = [Val::from(which as i64)].into_iter().chain(args.iter().copied());
            for ((lo, _), cells) in &columns {
                self.store_at(cells, line, values.next().unwrap_or((*lo).into()));
            }
            let more = self.compute(Alu::Add, line, 1.into());
            self.set(lines, more);
        }
    }

    /// Sets `mark` if the two transcripts differ.
    pub fn mark_output_mismatch(&mut self, mark: usize, [left, right]: [Transcript; 2]) {
        let agree = self.equal(self.get(left.lines), self.get(right.lines));
        let compare = |b: &mut Self, done| {
            for line in 0..MAX_LINES {
                // Cells past the last line hold anything.
                let ended = b.compute(Alu::Le, b.get(left.lines), (line as i64).into());
                b.leave_if(ended, done);
                let [ours, theirs] = [&left, &right]
                    .map(|side| Vec::from_iter(side.columns.iter().map(|(_, cells)| b.load(cells[line]))));
                let same = b.all_equal(&ours, &theirs);
                b.branch(same, |_| {}, |b| b.emit(Op::Mark(mark)));
            }
        };
        self.branch(agree, |b| b.scope(compare), |b| b.emit(Op::Mark(mark)));
    }
}
