//! Decides what a search may leave out, and assembles the program.
//!
//! Both reductions are exact. An observer is left out if no target reads it and it cannot fail. A
//! transient fault is left out of the stored state if injecting or clearing it is always possible and,
//! as a step, does nothing that the system or an observer could notice.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::expr::Frame;
use super::layout::Reductions;
use super::outline::Form;
use super::values::Val;
use super::{Alu, Block, CellId, Handler, Layout, Op, Operand, Outline, Presence, ProcId, Program, Status};
use crate::{Scope, Target};

/// How many bits a register has for groups of machines, and a word for free faults.
const MASK_BITS: usize = 62;

/// Compiles the step of a model. There is no program if the model is too large to compile.
pub fn compile(interp: &Interpreter<'_>, targets: &[Target], scope: &Scope) -> (Layout, Option<Program>) {
    let reductions = choose_reductions(interp, targets, scope);
    let mut builder = Builder::new(interp, Layout::new(interp, &reductions));
    let mut program = builder.begin_program(targets, reductions.max_faults);
    builder.end_program(&mut program);
    if builder.is_too_large() {
        // The interpreter would have to try every setting of the free faults in every step.
        return (Layout::new(interp, &Reductions { free: Vec::new(), ..reductions }), None);
    }
    (builder.layout, Some(program))
}

/// Compiles the pieces of a circuit, unless the model is too large. With `by_name`, choices of different types differ.
pub fn outline(
    interp: &Interpreter<'_>,
    (targets, claims): (&[Target], &[Expr]),
    scope: &Scope,
    by_name: bool,
) -> Option<Outline> {
    let reductions = choose_reductions(interp, targets, &Scope { free_faults: false, ..scope.clone() });
    let mut builder = Builder::new(interp, Layout::new(interp, &reductions));
    builder.form = Form::Outline { by_name };
    let mut program = builder.begin_program(targets, reductions.max_faults);
    let whens = Vec::from_iter(builder.whens().concat().into_iter().map(|id| builder.when_transition(id)));
    let mut readers = FxHashMap::<_, Vec<_>>::default();
    for (at, when) in whens.iter().enumerate() {
        builder
            .footprint_of(&when.test)
            .reads
            .into_iter()
            .for_each(|cell| readers.entry(cell).or_default().push(at));
    }
    let leap = builder.leap();
    let mut invariants = builder.clock_invariants();
    invariants.extend(reductions.max_faults.map(|most| {
        builder.capture(|b| {
            let total = b.faults_used(most);
            b.compute(Alu::Le, total, i64::from(most).into()).at
        })
    }));
    let claims =
        claims.iter().map(|it| builder.capture(|b| b.scalar(it, &mut Frame::default()).at)).collect();
    builder.end_program(&mut program);
    let size = builder.size;
    (!builder.is_too_large()).then_some(Outline {
        layout: builder.layout,
        program,
        whens,
        readers,
        leap,
        invariants,
        claims,
        size,
    })
}

/// The stored cells that some code reads, and whether it can end the step.
#[derive(Default)]
struct Footprint {
    reads: FxHashSet<CellId>,
    may_fail: bool,
}

fn choose_reductions(interp: &Interpreter<'_>, targets: &[Target], scope: &Scope) -> Reductions {
    let model = interp.model;
    let max_faults = scope.max_faults.filter(|&most| (most as usize) < scope.faults.len());
    let everything = index_vec::index_vec![true; model.nodes.len()];
    let mut reductions =
        Reductions { faults: scope.faults.clone(), free: Vec::new(), max_faults, nodes: everything };

    // A draft in which everything is stored shows what each condition reads.
    let mut draft = Builder::new(interp, Layout::new(interp, &reductions));
    draft.prologue();
    let unknown = draft.define(0, 1, |reg| Op::Let(reg, Operand::Const(0)));
    draft.now = model.nodes.indices().map(|node| (node, unknown)).collect();
    draft.before = draft.now.clone();
    let footprints: IndexVec<NodeId, Footprint> = (model.nodes.iter())
        .map(|node| match &node.gate {
            Gate::Condition(condition) => draft.footprint(|b| b.scalar(condition, &mut Frame::default())),
            Gate::Basic(fault) => draft.footprint(|b| b.is_active(*fault)),
            _ => Footprint::default(),
        })
        .collect();
    let mut watched = draft.footprint(Builder::watch_debounces).reads;
    for whens in draft.whens() {
        watched.extend(draft.guards(&whens).reads);
    }
    let unconditional = |draft: &mut Builder<'_>, fault: &Fault| {
        let (code, possible) = draft.capture(|b| b.holds(&fault.possible, &mut Frame::default()));
        code.is_empty() && possible == Val::TRUE
    };
    let always_possible: IndexVec<FaultId, bool> =
        model.faults.iter().map(|fault| unconditional(&mut draft, fault)).collect();
    if draft.is_too_large() {
        return reductions;
    }

    let goals =
        targets.iter().filter_map(|target| if let Target::Node(node) = target { Some(*node) } else { None });
    let fallible = model.nodes.indices().filter(|&node| footprints[node].may_fail);
    let needed = model.cone(goals.chain(fallible));
    reductions.nodes = model.nodes.indices().map(|node| needed.contains(&node)).collect();
    watched.extend(needed.iter().flat_map(|&node| &footprints[node].reads));

    let counts_steps = needed.iter().any(|&node| model.nodes[node].gate.counts_steps());
    if scope.free_faults && !counts_steps && max_faults.is_none() {
        let is_free = |&id: &FaultId| {
            let fault = &model.faults[id];
            let acts_at_injection = |e: &Effect| {
                matches!(e.kind, EffectKind::Send(..) | EffectKind::Hold(_) | EffectKind::Triggers(_))
            };
            fault.transient
                && always_possible[id]
                && interp.wiring.activators[id].len() == 1
                && !fault.effects.iter().any(acts_at_injection)
                && matches!(draft.layout.injected[id], Presence::Stored(cell) if !watched.contains(&cell))
        };
        reductions.free = scope.faults.iter().copied().filter(is_free).take(MASK_BITS).collect();
    }
    reductions
}

impl<'a> Builder<'a> {
    /// A program that lacks its handlers and procedures, of which more code can call for more.
    fn begin_program(&mut self, targets: &[Target], max_faults: Option<u32>) -> Program {
        for (at, target) in targets.iter().enumerate() {
            if let Target::Took(transitions) = target {
                transitions
                    .iter()
                    .for_each(|&transition| self.marks.entry(transition).or_default().push(at + 1));
            }
        }
        let mut compared = Vec::new();
        let (prologue, groups) = self.capture(|b| {
            b.prologue();
            for (at, target) in targets.iter().enumerate() {
                if let Target::OutputMismatch(pairs) = target {
                    compared.push((at + 1, b.open_transcripts(pairs)));
                }
            }
            (b.form == Form::Program).then(|| b.group_whens())
        });
        let moves = self
            .layout
            .kinds
            .clone()
            .into_iter()
            .map(|kind| self.capture(|b| b.begin(kind, max_faults)).0)
            .collect();
        let (finish, ()) = self.capture(|b| {
            groups.iter().for_each(|groups| b.settle(groups));
            b.watch_debounces();
            b.observe();
            for (mark, transcripts) in compared {
                b.mark_output_mismatch(mark, transcripts);
            }
            for (at, target) in targets.iter().enumerate() {
                if let Target::Node(node) = target {
                    b.when(b.now[node], |b| b.emit(Op::Mark(at + 1)));
                }
            }
        });
        Program {
            prologue,
            moves,
            finish,
            handlers: Default::default(),
            procs: Default::default(),
            ranges: Default::default(),
        }
    }

    fn end_program(&mut self, Program { handlers, procs, ranges, .. }: &mut Program) {
        // Compiling one handler may call for further ones.
        while let Some((&event, _)) = self.handlers.iter().find(|&(_, &at)| at == handlers.len()) {
            let params: Vec<_> =
                self.model.events[event].cell_bounds().map(|bounds| self.ranges.push(bounds)).collect();
            let args: Vec<_> =
                params.iter().map(|&reg| self.get(reg).known_within(self.ranges[reg])).collect();
            handlers.push(Handler { params, body: self.capture(|b| b.broadcast(event, &args)).0 });
        }
        *procs = std::mem::take(&mut self.calls.procs);
        *ranges = std::mem::take(&mut self.ranges);
    }

    /// Visits each expression in the conditions of the observers that are kept.
    fn each_observed(&self, mut visit: impl FnMut(&'a Expr)) {
        for (id, node) in self.model.nodes.iter_enumerated() {
            if let (Gate::Condition(condition), true) = (&node.gate, self.layout.observed[id]) {
                condition.walk(&mut visit);
            }
        }
    }

    /// Declares the flags through which observers see what a step did.
    fn prologue(&mut self) {
        let (mut sent, mut took) = (std::collections::BTreeMap::<EventId, bool>::new(), Vec::new());
        self.each_observed(|expr| match &expr.kind {
            ExprKind::Sent(event, filter) => *sent.entry(*event).or_default() |= filter.is_some(),
            ExprKind::Took(transition) => took.push(*transition),
            _ => {}
        });
        sent.into_iter().for_each(|(event, arguments)| self.log(event, arguments));
        self.took = took.into_iter().map(|transition| (transition, self.flag())).collect();
        self.ticked = Some(self.flag());
        for (id, node) in self.model.nodes.iter_enumerated() {
            if let (Gate::Sequence(_), true) = (&node.gate, self.layout.observed[id]) {
                let flag = self.flag();
                self.completed.insert(id, flag);
            }
        }
    }

    /// The `when` transitions of each machine that has any.
    fn whens(&self) -> Vec<Vec<TransitionId>> {
        let of = |(machine, _)| self.candidates(machine, |t| matches!(t.trigger, Trigger::When(_)));
        self.model.behaviour().map(of).filter(|whens| !whens.is_empty()).collect()
    }

    /// Gives the machines with `when` transitions their bits in `dirty`, and finds the cells that set them.
    fn group_whens(&mut self) -> Vec<Vec<Vec<TransitionId>>> {
        let whens = self.whens();
        let groups: Vec<_> =
            whens.chunks(whens.len().div_ceil(MASK_BITS).max(1)).map(<[_]>::to_vec).collect();
        let mut wakes = FxHashMap::<CellId, i64>::default();
        for (at, group) in groups.iter().enumerate() {
            for cell in self.guards(&group.concat()).reads {
                *wakes.entry(cell).or_default() |= 1 << at;
            }
        }
        self.wakes = wakes;
        // A sequence can tell that a `when` is tried, which the interpreter does in every step.
        let (all, is_watched) =
            ((1 << groups.len()) - 1, whens.iter().flatten().any(|&id| self.is_watched(id)));
        self.dirty =
            (!groups.is_empty()).then(|| self.variable(0, all, if is_watched { all } else { 0 }.into()));
        groups
    }

    /// Whether an observed sequence listens to the test of a transition.
    pub fn is_watched(&self, id: TransitionId) -> bool {
        let mut listeners = self.wiring.listeners.get(&Site::Tried(id)).into_iter().flatten();
        listeners.any(|(node, _)| self.layout.observed[*node])
    }

    fn guards(&mut self, transitions: &[TransitionId]) -> Footprint {
        self.footprint(|b| {
            for &id in transitions {
                b.machine = Some(b.model.transitions[id].machine);
                let applies = b.applies(id, false);
                b.is_enabled(id, applies, &mut Frame::default());
            }
            b.machine = None;
        })
    }

    fn footprint<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Footprint {
        let (block, _) = self.capture(write);
        self.footprint_of(&block)
    }

    fn footprint_of(&self, block: &Block) -> Footprint {
        let mut footprint = Footprint::default();
        let (mut pending, mut seen): (Vec<&Block>, FxHashSet<ProcId>) = (vec![block], FxHashSet::default());
        while let Some(block) = pending.pop() {
            Op::walk(block, &mut |op| match op {
                Op::Load(_, place) => footprint
                    .reads
                    .extend(place.cells().iter().filter(|&&c| self.layout.cells[c].is_stored())),
                Op::Exit(Status::Error | Status::Bail) | Op::Checked(..) => footprint.may_fail = true,
                Op::Call(id) if seen.insert(*id) => pending.push(&self.calls.procs[*id]),
                _ => {}
            });
        }
        footprint
    }
}
