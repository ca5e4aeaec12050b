//! All the steps out of one state.
//!
//! The compiled step is run for each kind of move, each list of arguments and each way to answer its choices. Cheap
//! tests on the packed state rule out impossible moves first. Where arguments are sampled, or a state has too many
//! steps, the successors are incomplete and nothing can be proved from them.

use faultweave_model::ir::FaultId;

use super::flat::Flat;
use crate::Limits;
use crate::code::{CellId, Kind, Status, TOOK_ANY};
use crate::space::Space;
use crate::witness::RawStep;
use crate::{Doubt, Target};

/// A state with more steps out of it than this is not expanded.
pub const MAX_FANOUT: u64 = 1 << 22;

/// After how many steps of a simple model the limits are looked at.
const STRIDE: u64 = 256;

/// About how many argument lists of one input are tried when they are sampled.
const SAMPLED_LISTS: usize = 600;

/// How many answers to "which argument lists are possible here" a thread keeps, if a key has no more words
/// than the second number.
const REMEMBERED: usize = 2048;
const MAX_REMEMBERED_WORDS: usize = 256;

/// One kind of move, with the arguments to try.
pub(super) struct MenuItem {
    /// Its position among the layout's kinds.
    pub position: usize,
    pub kind: Kind,
    /// Each scalar of its arguments: its address in memory, and the values to try.
    pub arguments: Vec<(usize, Vec<i64>)>,
    /// A quick test that rules the move out: a word of the key, a mask, and whether those bits are zero then.
    impossible_if: (usize, u64, bool),
    /// Its bits in [`Stepper::remembered`], one for each argument list; none if it is not remembered.
    bits: u64,
    /// If it is: for each list, the position of each argument among its values.
    lists: Vec<usize>,
}

/// The moves that one search may make.
pub struct Menu {
    pub(super) items: Vec<MenuItem>,
    /// The free faults that may not be active.
    pub(super) banned: u64,
    /// The bits of a key that decide which of the remembered argument lists are possible.
    support: Vec<u64>,
    /// Whether every argument list is tried, without which nothing is proved.
    pub exhaustive: bool,
    /// How many steps of a simple model one step is worth.
    pub weight: u64,
    /// How many steps out of one state are tried.
    pub max_fanout: u64,
}

impl Menu {
    /// The moves that inject only `faults`. An input with more than `max_lists` argument lists has them sampled.
    pub fn new(space: &Space<'_>, faults: &[FaultId], max_lists: u64) -> Menu {
        let layout = &space.layout;
        let bits = |cell: CellId, zero: bool| {
            let field = space.executable.packing.fields[cell];
            (field.word, field.mask << field.shift, zero)
        };
        let mut exhaustive = true;
        let mut items = Vec::new();
        for (position, &kind) in layout.kinds.iter().enumerate() {
            let mut item = MenuItem {
                position,
                kind,
                arguments: Vec::new(),
                impossible_if: (0, 0, false),
                bits: 0,
                lists: Vec::new(),
            };
            match kind {
                Kind::Inject(fault) | Kind::Clear(fault) => match layout.injected[fault].cell() {
                    // A fault that is active at the beginning can be cleared, whatever may be injected.
                    Some(cell) if kind == Kind::Clear(fault) => item.impossible_if = bits(cell, true),
                    Some(cell) if faults.contains(&fault) => item.impossible_if = bits(cell, false),
                    _ => continue,
                },
                Kind::Deliver(channel) if space.interp.model.channels[channel].is_polled => {}
                Kind::Deliver(channel) => item.impossible_if = bits(layout.channels[channel].len, true),
                Kind::Tick => {}
                Kind::Input(event) => {
                    let cells = &layout.arguments[event];
                    let sampled = layout.argument_lists(event) > max_lists;
                    exhaustive &= !sampled;
                    let values = if sampled {
                        space.sampler().values(space.interp.model, event, SAMPLED_LISTS)
                    } else {
                        all_values(space, cells)
                    };
                    let address =
                        |cell| space.executable.flat.as_ref().map_or(0, |flat| flat.ports.cells[cell]);
                    item.arguments = cells.iter().map(address).zip(values).collect();
                }
            }
            items.push(item);
        }
        let banned = (0..)
            .zip(&layout.free)
            .filter(|(_, fault)| !faults.contains(fault))
            .map(|(at, _)| 1u64 << at)
            .sum();
        let support = remember_inputs(space, &mut items);
        Menu { items, banned, support, exhaustive, weight: space.weight, max_fanout: MAX_FANOUT }
    }

    /// How many moves are tried in each state, at most.
    pub fn breadth(&self) -> u64 {
        let lists = |item: &MenuItem| {
            item.arguments.iter().fold(1u64, |n, (_, values)| n.saturating_mul(values.len() as u64))
        };
        self.items.iter().map(lists).fold(0, u64::saturating_add)
    }
}

/// Picks the inputs whose `while` is remembered, and gives the bits of a key that those read.
///
/// Most argument lists are ruled out in most states, and by few cells, so asking each time would be most of the work.
fn remember_inputs(space: &Space<'_>, items: &mut [MenuItem]) -> Vec<u64> {
    let (packing, mut used) = (&space.executable.packing, 0);
    let mut support = packing.pack(&space.layout.least());
    for item in items {
        let Kind::Input(event) = item.kind else { continue };
        let count = space.layout.argument_lists(event);
        let cells = space.program.as_ref().and_then(|program| program.precondition(item.position));
        let Some(cells) = cells.filter(|_| count < 64 - used && space.executable.flat.is_some()) else {
            continue;
        };
        cells
            .iter()
            .map(|&cell| packing.fields[cell])
            .for_each(|field| support[field.word] |= field.mask << field.shift);
        (item.bits, used) = (((1 << count) - 1) << used, used + count);
        for list in 0..count as usize {
            let mut stride = count as usize;
            item.lists.extend(item.arguments.iter().map(|(_, values)| {
                stride /= values.len();
                list / stride % values.len()
            }));
        }
    }
    support
}

fn all_values(space: &Space<'_>, cells: &[CellId]) -> Vec<Vec<i64>> {
    cells.iter().map(|&cell| (space.layout.cells[cell].lo..=space.layout.cells[cell].hi).collect()).collect()
}

/// What expanding states has given.
#[derive(Default)]
pub struct Successors {
    /// The keys that steps lead to, back to back. Steps that change nothing are left out.
    pub keys: Vec<u64>,
    /// If set, every step that settles is kept, and described here with its marks.
    pub raw_steps: Option<Vec<(RawStep, Vec<u64>)>>,
    /// The marks still looked for.
    pub wanted: Vec<u64>,
    /// The first step to reach each wanted target.
    pub hits: Vec<(usize, RawStep)>,
    /// Whether a step, even one that ended in an error, took a transition.
    pub took_any: bool,
    /// Whether a step ended in an error.
    pub erred: bool,
    /// How many steps were possible.
    pub steps: u64,
    /// How many were run and turned out not to be.
    pub refusals: u64,
    /// Why some steps are missing, if they are.
    pub doubt: Option<Doubt>,
    /// Whether that is a reason to expand no further state.
    pub is_halted: bool,
    /// The value of `steps` beyond which the limits are next looked at.
    pub(crate) pause: u64,
}

impl Successors {
    /// About how much memory its keys of `width` words and its raw steps take, on their way into a search.
    fn bytes(&self, width: usize) -> usize {
        let raw_steps = self.raw_steps.as_deref().unwrap_or_default();
        let each = raw_steps.last().map_or(0, |(raw_step, marks)| raw_step.bytes() + 8 * marks.len());
        self.keys.len() / width * (16 * width + 32) + 2 * raw_steps.len() * each
    }

    pub(super) fn halt(&mut self, doubt: Doubt) {
        self.doubt = Some(doubt);
        self.is_halted = true;
        self.pause = 0;
    }

    fn checkpoint(&self) -> (usize, usize, usize) {
        (self.keys.len(), self.raw_steps.as_ref().map_or(0, Vec::len), self.hits.len())
    }

    fn roll_back(&mut self, (keys, raw_steps, hits): (usize, usize, usize)) {
        self.keys.truncate(keys);
        self.raw_steps.iter_mut().for_each(|kept| kept.truncate(raw_steps));
        for (target, _) in self.hits.drain(hits..) {
            self.wanted[(target + 1) / 64] |= 1 << ((target + 1) % 64);
        }
    }

    /// Records a step that ends in an error, for which `marks` stand.
    pub(super) fn fail(&mut self, marks: &[u64], raw_step: impl Fn() -> RawStep) {
        self.erred = true;
        self.note(marks, raw_step);
    }

    /// Records the wanted targets among `marks`.
    pub(super) fn note(&mut self, marks: &[u64], raw_step: impl Fn() -> RawStep) {
        for (word, (wanted, marks)) in self.wanted.iter_mut().zip(marks).enumerate() {
            let found = *wanted & marks;
            *wanted &= !found;
            self.hits.extend(
                (0..64).filter(|bit| found >> bit & 1 == 1).map(|bit| (word * 64 + bit - 1, raw_step())),
            );
        }
    }
}

/// One thread's means of expanding states.
pub struct Stepper<'a> {
    pub(super) space: &'a Space<'a>,
    pub(super) limits: &'a Limits,
    /// How much memory one batch of successors may take.
    pub room: usize,
    memory: Vec<i64>,
    registers: Vec<i64>,
    /// The position of each argument among the values to try.
    positions: Vec<usize>,
    possible: Vec<usize>,
    /// A cache for the one menu that it serves: the supporting bits of a key, then the argument lists possible there.
    remembered: Vec<u64>,
    /// The marks that a run-time error stands for.
    pub(super) error_marks: Vec<u64>,
}

impl<'a> Stepper<'a> {
    pub fn new(space: &'a Space<'a>, limits: &'a Limits) -> Self {
        let flat = space.executable.flat.as_ref();
        let errors = (0..space.targets.len()).filter(|&target| space.targets[target] == Target::Error);
        Stepper {
            space,
            limits,
            room: limits.bytes,
            memory: flat.map_or(Vec::new(), |flat| flat.memory.clone()),
            registers: flat
                .iter()
                .flat_map(|flat| &flat.constants)
                .map(|constant| constant.unwrap_or(0))
                .collect(),
            positions: vec![0; space.layout.arguments.iter().map(Vec::len).max().unwrap_or(0)],
            possible: vec![0; space.layout.kinds.len() + 1],
            remembered: Vec::new(),
            error_marks: space.marks(errors),
        }
    }

    /// Adds to `successors` what the moves of `menu` lead to from `key`. `W` is the key's width, or 0 for any.
    #[inline(always)]
    pub fn expand<const W: usize>(&mut self, menu: &Menu, key: &[u64], successors: &mut Successors) {
        let key = if W == 0 { key } else { &key[..W] };
        let flat = self.space.executable.flat.as_ref();
        if let Some(flat) = flat {
            self.memory[flat.ports.source..][..key.len()].copy_from_slice(bytemuck::cast_slice(key));
            self.memory[flat.ports.banned] = menu.banned as i64;
        }
        let entries = if key.len() <= MAX_REMEMBERED_WORDS { REMEMBERED } else { 2 };
        self.remembered.resize(entries * (key.len() + 1), 0);
        let supporting = || key.iter().zip(&menu.support).map(|(word, mask)| word & mask);
        let mixed = supporting()
            .fold(0u64, |mixed, word| (mixed.rotate_left(32) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let entry = (mixed >> (u64::BITS - entries.ilog2())) as usize * (key.len() + 1);
        let is_known = supporting().zip(&self.remembered[entry..]).all(|(word, &kept)| word == kept);
        let lists = if is_known { self.remembered[entry + key.len()] } else { u64::MAX };
        let mut seen = 0;

        // Filtering without branches first spares the processor a guess at each move.
        let mut count = 0;
        for (at, item) in menu.items.iter().enumerate() {
            let (word, mask, zero) = item.impossible_if;
            self.possible[count] = at;
            count += usize::from(
                ((key[word] & mask == 0) != zero) & ((item.bits == 0) | (item.bits & lists != 0)),
            );
        }
        let too_many = successors.steps + menu.max_fanout;
        for at in 0..count {
            let item = &menu.items[self.possible[at]];
            if let Some(flat) = flat {
                self.memory[flat.ports.kind] = item.position as i64;
            }
            let mut left = item.bits & lists;
            loop {
                let bit = left & left.wrapping_neg();
                self.set_arguments(item, bit);
                let (checkpoint, steps) = (successors.checkpoint(), successors.steps);
                if !flat.is_some_and(|flat| self.each_path(flat, item, key, too_many, successors)) {
                    successors.roll_back(checkpoint);
                    self.interpret(menu, &self.action(item), key, too_many, successors);
                }
                seen |= if successors.steps > steps { bit } else { 0 };
                left -= bit;
                let more = if item.bits == 0 {
                    let abandon = self.must_stop(successors, too_many);
                    self.next_arguments(item, abandon)
                } else {
                    left != 0
                };
                if !more {
                    break;
                }
            }
            self.positions[..item.arguments.len()].iter_mut().for_each(|position| *position = 0);
        }
        if !is_known && successors.steps <= too_many && !successors.is_halted {
            self.remembered[entry..]
                .iter_mut()
                .zip(supporting().chain([seen]))
                .for_each(|(kept, word)| *kept = word);
        }
        if successors.steps > too_many {
            successors.doubt.get_or_insert(Doubt::TooWide);
        }
    }

    /// Whether to leave the other steps out of this state untried. If so, `successors` has the reason.
    #[inline(always)]
    fn must_stop(&self, successors: &mut Successors, too_many: u64) -> bool {
        successors.steps > successors.pause && self.review(successors, too_many)
    }

    /// As [`Stepper::must_stop`], however recently the limits were looked at.
    #[cold]
    pub(super) fn review(&self, successors: &mut Successors, too_many: u64) -> bool {
        match self.limits.check() {
            _ if successors.is_halted => {}
            Err(doubt) => successors.halt(doubt),
            Ok(()) if successors.bytes(self.space.executable.packing.words) > self.room => {
                successors.halt(Doubt::Memory)
            }
            Ok(()) if successors.steps > too_many => drop(successors.doubt.get_or_insert(Doubt::TooWide)),
            Ok(()) => {
                successors.pause = too_many.min(successors.steps + STRIDE / self.space.weight);
                return false;
            }
        }
        true
    }

    /// Hands the step its arguments: those of the remembered `list`, or if that is 0, those at `positions`.
    #[inline(always)]
    fn set_arguments(&mut self, item: &MenuItem, list: u64) {
        let first = (list.trailing_zeros() - item.bits.trailing_zeros()) as usize * item.arguments.len();
        for (at, (address, values)) in item.arguments.iter().enumerate() {
            if list != 0 {
                self.positions[at] = item.lists[first + at];
            }
            if let Some(word) = self.memory.get_mut(*address) {
                *word = values[self.positions[at]];
            }
        }
    }

    /// Moves on to the next argument list, and says whether there is one.
    #[inline(always)]
    fn next_arguments(&mut self, item: &MenuItem, abandon: bool) -> bool {
        for (position, (_, values)) in self.positions.iter_mut().zip(&item.arguments).rev() {
            *position = if *position + 1 == values.len() { 0 } else { *position + 1 };
            if *position > 0 {
                return !abandon;
            }
        }
        false
    }

    /// Runs one move under all its choices. Says whether the compiled step could handle them all.
    #[inline(always)]
    fn each_path(
        &mut self,
        flat: &Flat,
        item: &MenuItem,
        key: &[u64],
        too_many: u64,
        successors: &mut Successors,
    ) -> bool {
        let ports = &flat.ports;
        loop {
            let status = self.space.executable.run(flat, &mut self.memory, &mut self.registers);
            successors.refusals += u64::from(status == Status::Impossible);
            if status != Status::Impossible {
                let memory: &[u64] = bytemuck::cast_slice(&self.memory);
                let (next, marks) =
                    (&memory[ports.result..][..key.len()], &memory[ports.marks..][..self.error_marks.len()]);
                successors.steps += 1;
                successors.took_any |= status != Status::Bail && marks[0] >> TOOK_ANY & 1 == 1;
                match status {
                    Status::Settled => {
                        if successors.wanted.iter().zip(marks).any(|(wanted, marks)| wanted & marks != 0) {
                            successors.note(marks, || self.raw_step(flat, item));
                        }
                        let before = successors.keys.len();
                        successors.keys.extend_from_slice(next);
                        match &mut successors.raw_steps {
                            Some(raw_steps) => raw_steps.push((self.raw_step(flat, item), marks.to_vec())),
                            None => successors
                                .keys
                                .truncate(before + key.len() * usize::from(!next.iter().eq(key))),
                        }
                    }
                    Status::Error => successors.fail(&self.error_marks, || self.raw_step(flat, item)),
                    _ => {}
                }
            }
            let abandon = status == Status::Bail || self.must_stop(successors, too_many);
            if !self.next_answers(flat, abandon) {
                return status != Status::Bail;
            }
        }
    }

    /// Moves on to the next way of answering the step's questions. After the last, all answers are 0 again.
    #[inline(always)]
    fn next_answers(&mut self, flat: &Flat, abandon: bool) -> bool {
        for at in (0..self.memory[flat.ports.asked] as usize).rev() {
            let greatest = self.memory[flat.ports.greatest + at].abs();
            let answer = &mut self.memory[flat.ports.answers + at];
            if *answer < greatest && !abandon {
                *answer += 1;
                return true;
            }
            *answer = 0;
        }
        false
    }

    fn action(&self, item: &MenuItem) -> faultweave_model::interp::Move {
        let values: Vec<_> =
            item.arguments.iter().zip(&self.positions).map(|((_, values), &at)| values[at]).collect();
        item.kind.with(self.space.interp.model, &values)
    }

    /// The step that was just run.
    #[cold]
    fn raw_step(&self, flat: &Flat, item: &MenuItem) -> RawStep {
        let (ports, memory) = (&flat.ports, &self.memory);
        let choices = (0..memory[ports.asked] as usize).filter(|at| memory[ports.greatest + at] >= 0);
        let decided =
            self.space.layout.free.iter().enumerate().filter(|(at, _)| memory[ports.decided] >> at & 1 == 1);
        RawStep {
            action: self.action(item),
            positions: choices.map(|at| memory[ports.answers + at] as u64).collect(),
            faults: decided.map(|(at, &fault)| (fault, memory[ports.active] >> at & 1 == 1)).collect(),
            times: 1,
        }
    }
}
