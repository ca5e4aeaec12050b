//! The order of the variables, on which the size of every diagram depends.
//!
//! Narrow cells come first, machine by machine, each next to what it is used with. Wide values that meet
//! in arithmetic have their bits interleaved, highest first, which keeps sums and comparisons linear in
//! their width. All wide clocks are interleaved too, since a wait adds the same amount to each.

use std::collections::BTreeMap;

use faultweave_bdd::Level;
use faultweave_model::ir::{FaultId, IndexVec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{CellId, Kind, Layout, Op, Operand, Presence, Program, Purpose, Reg};
use crate::space::Space;

/// A value of this many bits or more is wide.
const WIDE: u32 = 5;

/// Each variable has three levels: before a step, between two steps, and after.
pub const NEXT: i8 = 2;
pub const BETWEEN: i8 = 1;
const LEVELS: Level = 3;

/// Something that needs variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Item {
    Cell(CellId),
    /// A register. Only one that a choice defines has variables, a set for each time it is asked.
    Reg(Reg, usize),
    /// Whether a fault may be injected, and whether a free one is active.
    Allowed(FaultId),
    Decision(usize),
}

#[derive(Default)]
pub struct Order {
    /// The levels of each cell's bits, lowest bit first; none for a scratch cell.
    pub cells: IndexVec<CellId, Vec<Level>>,
    /// For each `choose`, the levels of each answer that one step can be given.
    pub choices: FxHashMap<Reg, Vec<Vec<Level>>>,
    pub allowed: BTreeMap<FaultId, Level>,
    pub decisions: Vec<Level>,
}

impl Order {
    pub fn new(space: &Space<'_>, program: &Program) -> Order {
        let layout = &space.layout;
        let mut flow = Flow::new(layout, program);
        let mut items: Vec<(Item, u32)> = Vec::new();
        for (id, cell) in layout.cells.iter_enumerated().filter(|(_, cell)| cell.purpose != Purpose::Scratch)
        {
            items.push((Item::Cell(id), cell.bits()));
        }
        for &reg in &flow.choices {
            let bits = flow.bits(Item::Reg(reg, 0));
            items.extend((0..if bits < WIDE { 16 } else { 4 }).map(|copy| (Item::Reg(reg, copy), bits)));
        }
        items.extend(space.scope.faults.iter().map(|&fault| (Item::Allowed(fault), 1)));
        items.extend((0..layout.free.len()).map(|position| (Item::Decision(position), 1)));

        let (wide, mut narrow): (Vec<_>, Vec<_>) = items.into_iter().partition(|&(_, bits)| bits >= WIDE);
        narrow.sort_by_cached_key(|&(item, _)| flow.rank(item));
        let mut groups: Vec<Vec<(Item, u32)>> = narrow.into_iter().map(|item| vec![item]).collect();
        let mut classes = BTreeMap::<Item, Vec<(Item, u32)>>::new();
        for (item, bits) in wide {
            let original = if let Item::Reg(reg, _) = item { Item::Reg(reg, 0) } else { item };
            classes.entry(flow.class(original)).or_default().push((item, bits));
        }
        groups.extend(classes.into_values());

        let mut order = Order { decisions: vec![0; layout.free.len()], ..Order::default() };
        order.cells.resize(layout.cells.len(), Vec::new());
        let mut level = 0;
        for group in groups {
            for bit in (0..group.iter().map(|&(_, bits)| bits).max().unwrap_or(0)).rev() {
                for &(item, _) in group.iter().filter(|&&(_, bits)| bit < bits) {
                    order.assign(item, level);
                    level += LEVELS;
                }
            }
        }
        order
    }

    /// Gives `item` its next lower bit.
    fn assign(&mut self, item: Item, level: Level) {
        match item {
            Item::Cell(cell) => self.cells[cell].insert(0, level),
            Item::Reg(reg, copy) => {
                let copies = self.choices.entry(reg).or_default();
                copies.resize(copies.len().max(copy + 1), Vec::new());
                copies[copy].insert(0, level);
            }
            Item::Allowed(fault) => drop(self.allowed.insert(fault, level)),
            Item::Decision(position) => self.decisions[position] = level,
        }
    }

    /// The variables of what the environment decides in a step.
    pub fn inputs(&self, layout: &Layout) -> Vec<Level> {
        let arguments = layout.arguments.iter().flatten().flat_map(|&cell| &self.cells[cell]);
        arguments.chain(self.choices.values().flatten().flatten()).chain(&self.decisions).copied().collect()
    }
}

/// What flows where in a program.
struct Flow<'a> {
    layout: &'a Layout,
    program: &'a Program,
    /// A forest whose trees are the classes of wide values.
    parent: FxHashMap<Item, Item>,
    /// The argument or choice that a register's value comes from.
    origin: FxHashMap<Reg, Item>,
    /// The cell that an argument or a choice should lie just before.
    anchor: FxHashMap<Item, CellId>,
    /// When each cell is first read after a step has settled.
    observed: FxHashMap<CellId, usize>,
    choices: Vec<Reg>,
}

impl<'a> Flow<'a> {
    fn new(layout: &'a Layout, program: &'a Program) -> Self {
        let mut flow = Flow {
            layout,
            program,
            parent: Default::default(),
            origin: Default::default(),
            anchor: Default::default(),
            observed: Default::default(),
            choices: Vec::new(),
        };
        let mut last = None;
        program.walk(&mut |op| flow.follow(op, &mut last));
        for block in [&program.finish].into_iter().chain(&program.procs) {
            Op::walk(block, &mut |op| {
                for &cell in if let Op::Load(_, place) = op { place.cells() } else { &[] } {
                    let next = flow.observed.len();
                    flow.observed.entry(cell).or_insert(next);
                }
            });
        }
        let mut timed: Vec<_> =
            layout.cells.indices().filter(|&cell| layout.cells[cell].purpose == Purpose::Clock).collect();
        for (_, tick) in layout.kinds.iter().zip(&program.moves).filter(|(kind, _)| **kind == Kind::Tick) {
            // A value that a tick computes from itself, such as a counter, runs along with the clocks.
            let mut read = FxHashSet::<&CellId>::default();
            Op::walk(tick, &mut |op| match op {
                Op::Load(_, place) => read.extend(place.cells()),
                Op::Store(place, Operand::Reg(_)) => {
                    timed.extend(place.cells().iter().filter(|cell| read.contains(cell)))
                }
                _ => {}
            });
        }
        flow.unite(timed.into_iter().map(Item::Cell));
        flow
    }

    /// Notes one operation. `last` is the stored cell that was touched last.
    fn follow(&mut self, op: &Op, last: &mut Option<CellId>) {
        let reg = |operand: &Operand| if let Operand::Reg(reg) = operand { Some(*reg) } else { None };
        let handlers = &self.program.handlers;
        let mut joined = |to: Reg, from: &[&Operand]| {
            let from: Vec<_> = from.iter().copied().filter_map(reg).collect();
            if let Some(origin) = from.iter().find_map(|reg| self.origin.get(reg).copied()) {
                self.origin.entry(to).or_insert(origin);
            }
            self.unite(from.into_iter().chain([to]).map(|reg| Item::Reg(reg, 0)));
        };
        match op {
            Op::Let(to, a) | Op::Set(to, a) => joined(*to, &[a]),
            Op::Compute(to, _, a, b) | Op::Checked(to, _, a, b) | Op::Select(to, _, a, b) => {
                joined(*to, &[a, b])
            }
            Op::Push(handler, args) => {
                handlers[*handler].params.iter().zip(args).for_each(|(&to, a)| joined(to, &[a]))
            }
            Op::Load(value, place) | Op::Store(place, Operand::Reg(value)) => {
                let cell = place.cells()[0];
                self.unite(place.cells().iter().map(|&cell| Item::Cell(cell)).chain([Item::Reg(*value, 0)]));
                match (op, self.layout.cells[cell].purpose) {
                    (Op::Load(..), Purpose::Argument) => drop(self.origin.insert(*value, Item::Cell(cell))),
                    (Op::Store(..), Purpose::Data) if let Some(&origin) = self.origin.get(value) => {
                        self.anchor.entry(origin).or_insert(cell);
                    }
                    _ => {}
                }
                *last = Some(cell).filter(|&cell| self.layout.cells[cell].is_stored()).or(*last);
            }
            Op::Choose(to, _) => {
                self.choices.push(*to);
                self.origin.insert(*to, Item::Reg(*to, 0));
                self.anchor.extend(last.map(|cell| (Item::Reg(*to, 0), cell)));
            }
            _ => {}
        }
    }

    fn bits(&self, item: Item) -> u32 {
        match item {
            Item::Cell(cell) => self.layout.cells[cell].bits(),
            Item::Reg(reg, _) => {
                u64::BITS - self.program.ranges[reg].1.abs_diff(self.program.ranges[reg].0).leading_zeros()
            }
            Item::Allowed(_) | Item::Decision(_) => 1,
        }
    }

    fn class(&mut self, item: Item) -> Item {
        let root =
            std::iter::successors(Some(item), |item| self.parent.get(item).copied()).last().unwrap_or(item);
        if root != item {
            self.parent.insert(item, root);
        }
        root
    }

    /// Puts the wide ones of `items` in one class.
    fn unite(&mut self, items: impl Iterator<Item = Item>) {
        let wide: Vec<_> = items.filter(|&item| self.bits(item) >= WIDE).collect();
        let roots: Vec<_> = wide.into_iter().map(|item| self.class(item)).collect();
        if let Some(&first) = roots.iter().min() {
            self.parent.extend(roots.into_iter().filter(|&root| root != first).map(|root| (root, first)));
        }
    }

    /// The sort key of a narrow item: its part of the order, its place there, and its place beside a cell.
    fn rank(&self, item: Item) -> (usize, usize, usize, Item) {
        let beside = |cell: Option<&CellId>, place| {
            let (part, within, ..) = cell.map_or((0, 0, 0, item), |&cell| self.rank(Item::Cell(cell)));
            (part, within, place, item)
        };
        let of_free = |position: usize| {
            (self.layout.free_homes[position].map_or(0, |home| 2 * home.index() + 1), 0, position + 1, item)
        };
        match item {
            Item::Reg(reg, _) => beside(self.anchor.get(&Item::Reg(reg, 0)), 0),
            Item::Decision(position) => of_free(position),
            Item::Allowed(fault) => match self.layout.injected[fault] {
                Presence::Free(position) => of_free(position),
                presence => beside(presence.cell().as_ref(), 0),
            },
            Item::Cell(id) => {
                let cell = &self.layout.cells[id];
                // A fault or a channel comes before the machine that first uses it.
                let own = id.index() < self.layout.machine_cells;
                match cell.home {
                    _ if cell.purpose == Purpose::Argument => beside(self.anchor.get(&item), 0),
                    Some(home) => (2 * home.index() + 1 + usize::from(own), id.index(), usize::MAX, item),
                    None if self.layout.phases.contains(&id) => (0, id.index(), usize::MAX, item),
                    None => (
                        usize::MAX,
                        self.observed.get(&id).map_or(self.observed.len() + id.index(), |&at| at),
                        usize::MAX,
                        item,
                    ),
                }
            }
        }
    }
}
