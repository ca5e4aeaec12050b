//! A model compiled for searching, and the states that a search sets out from.

use std::sync::{Mutex, OnceLock, PoisonError};

use faultweave_model::interp::{Config, Interpreter, Move};
use faultweave_model::ir::{Expr, Model};

use crate::circuit::Circuit;
use crate::code::{self, Layout, Op, Program, Purpose};
use crate::engines::bdd::Symbolic;
use crate::engines::explicit::{Executable, Stepper, Successors};
use crate::witness::RawStep;
use crate::{Doubt, Limits, Sampler, Scope, Target, Unknown};

/// How many scalars the variables, channels and inputs of a model may have for it to be searched.
const MAX_VALUES: usize = 1 << 20;

/// Listing states is unlikely to end if they have more bits than this.
const MANY_BITS: u64 = 250;

/// How many ways to start are followed.
const MAX_STARTS: u64 = 1 << 20;

/// About how many operations a step of a simple model runs, and how many such steps one on the interpreter is worth.
const SIMPLE_STEP: u64 = 200;
const INTERPRETED_WEIGHT: u64 = 100;

/// All that the engines need to know of a model.
pub struct Space<'m> {
    pub interp: Interpreter<'m>,
    pub targets: Vec<Target>,
    pub scope: Scope,
    /// The conditions that the spec [claims](crate::claims) never to be true.
    pub claims: Vec<Expr>,
    pub layout: Layout,
    pub program: Option<Program>,
    pub executable: Executable,
    /// How many steps of a simple model its heaviest step is worth.
    pub weight: u64,
    /// Why the model was not compiled, if it was not. The layout is empty then, and no search has an origin.
    refusal: Option<Doubt>,
    /// What an unknown answer blames. There may be such an answer for each of very many targets.
    widest: OnceLock<Vec<String>>,
    has_code_path: OnceLock<Vec<bool>>,
    sampler: OnceLock<Sampler>,
    circuit: OnceLock<Option<Circuit>>,
    /// The decision diagrams that the last search has left for the next.
    symbolic: Mutex<Option<Symbolic>>,
}

/// Where a search sets out from.
pub struct Origin {
    /// The keys of its first states, each with the start that leads there unless the search has none.
    pub roots: Vec<(Vec<u64>, Option<RawStep>)>,
    /// The targets that the start reaches.
    pub hits: Vec<(usize, RawStep)>,
    /// Whether some start ends in a run-time error.
    pub start_fails: bool,
    /// The configuration of its one root, if it has no start.
    pub from: Option<Config>,
    /// Why some roots are missing, if they are.
    pub doubt: Option<Doubt>,
}

impl<'m> Space<'m> {
    pub fn new(model: &'m Model, targets: Vec<Target>, scope: Scope, limits: &Limits) -> Self {
        let interp = Interpreter::new(model);
        let too_large = Doubt::TooMany(MAX_VALUES, "values in the variables, channels and inputs");
        // Compiling a large model for each of many questions would outlast any limit.
        let refusal = limits.check().err().or((Layout::values(&interp) > MAX_VALUES).then_some(too_large));
        let (layout, program) = match refusal {
            None => code::compile(&interp, &targets, &scope),
            Some(_) => Default::default(),
        };
        let executable = Executable::new(&layout, program.as_ref(), targets.len() + 1, scope.backend);
        let weight =
            program.as_ref().map_or(INTERPRETED_WEIGHT, |it| (it.weight() / SIMPLE_STEP).clamp(1, 1 << 16));
        Space {
            interp,
            targets,
            scope,
            claims: Vec::new(),
            layout,
            program,
            executable,
            weight,
            refusal,
            widest: OnceLock::new(),
            has_code_path: OnceLock::new(),
            sampler: OnceLock::new(),
            circuit: OnceLock::new(),
            symbolic: Mutex::default(),
        }
    }

    /// The same with the claims of the `whole` model, of which its own may be a slice.
    pub fn with_claims_of(self, whole: &Model) -> Self {
        Space { claims: crate::claims::forbidden(whole), ..self }
    }

    pub fn sampler(&self) -> &Sampler {
        self.sampler.get_or_init(|| Sampler::new(self.interp.model))
    }

    /// Its step as a circuit, unless that is too large.
    pub fn circuit(&self, limits: &Limits) -> Option<&Circuit> {
        self.program.as_ref()?;
        self.circuit
            .get_or_init(|| {
                Circuit::new(&self.interp, (&self.targets, &self.claims), &self.scope, false, limits).0
            })
            .as_ref()
    }

    pub fn symbolic(&self) -> std::sync::MutexGuard<'_, Option<Symbolic>> {
        self.symbolic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The set of marks that stands for `targets`.
    pub fn marks(&self, targets: impl IntoIterator<Item = usize>) -> Vec<u64> {
        let mut marks = vec![0; (self.targets.len() + 1).div_ceil(64)];
        targets.into_iter().for_each(|target| marks[(target + 1) / 64] |= 1 << ((target + 1) % 64));
        marks
    }

    pub fn key(&self, config: &Config) -> Vec<u64> {
        self.executable.packing.pack(&self.layout.encode(self.interp.model, config))
    }

    /// The outcomes of the start, as the interpreter gives them. Each is kept with its raw step and marks.
    pub fn start(&self, limits: &Limits) -> Successors {
        if self.refusal.is_some() {
            return Successors { doubt: self.refusal.clone(), ..Successors::default() };
        }
        let mut successors = Successors {
            raw_steps: Some(Vec::new()),
            wanted: self.marks(0..self.targets.len()),
            ..Successors::default()
        };
        let raw_step = RawStep { action: Move::Start, positions: Vec::new(), faults: Vec::new(), times: 1 };
        let _ = Stepper::new(self, limits).each_outcome(
            &self.interp.blank(),
            &raw_step,
            &[],
            MAX_STARTS,
            &mut successors,
            |c| self.key(c),
        );
        successors
    }

    pub fn origin(&self, from: Option<&Config>, limits: &Limits) -> Origin {
        if let (Some(config), None) = (from, &self.refusal) {
            return Origin {
                roots: vec![(self.key(config), None)],
                hits: Vec::new(),
                start_fails: false,
                from: Some(config.clone()),
                doubt: None,
            };
        }
        let Successors { keys, raw_steps, hits, erred, doubt, .. } = self.start(limits);
        let roots = keys.chunks(self.executable.packing.words).zip(raw_steps.into_iter().flatten());
        Origin {
            roots: roots.map(|(key, (raw_step, _))| (key.to_vec(), Some(raw_step))).collect(),
            hits,
            start_fails: erred,
            from: None,
            doubt,
        }
    }

    /// Whether the code has any way to reach a target after the start.
    pub fn may_be_reached(&self, target: usize) -> bool {
        self.has_code_path.get_or_init(|| self.find_code_paths())[target]
    }

    fn find_code_paths(&self) -> Vec<bool> {
        let Some(program) = &self.program else { return vec![true; self.targets.len()] };
        let (may_fail, mut marked) = (program.may_fail(), vec![false; self.targets.len() + 1]);
        let (model, mut bails) = (self.interp.model, false);
        let may_halt =
            model.behaviour().any(|(machine, _)| model.leaves(machine).any(|leaf| !model.is_final(leaf)));
        program.walk(&mut |op| match op {
            Op::Mark(mark) => marked[*mark] = true,
            Op::Exit(code::Status::Bail) => bails = true,
            _ => {}
        });
        let possible = |(target, marked): (&Target, &bool)| match target {
            Target::Error => may_fail,
            Target::Deadlock => may_halt,
            Target::Node(_) | Target::Took(_) | Target::OutputMismatch(_) => *marked || bails,
        };
        self.targets.iter().zip(&marked[1..]).map(possible).collect()
    }

    /// How many bits its state and its arguments have.
    pub fn bits(&self) -> u64 {
        self.layout
            .cells
            .iter()
            .filter(|cell| cell.purpose != Purpose::Scratch)
            .map(|cell| u64::from(cell.bits()))
            .sum()
    }

    /// How many of those are of its arguments.
    pub fn argument_bits(&self) -> u64 {
        self.layout.arguments.iter().flatten().map(|&cell| u64::from(self.layout.cells[cell].bits())).sum()
    }

    /// Whether some value has so many bits that enumerating states is unlikely to end.
    pub fn is_wide(&self) -> bool {
        self.layout.cells.iter().any(|cell| cell.purpose != Purpose::Scratch && cell.bits() > 10)
    }

    /// Whether that is so of some value, or of all together.
    pub fn has_many_bits(&self) -> bool {
        self.is_wide() || self.bits() > MANY_BITS
    }

    /// `doubt`, with the parts of the model that are most likely to blame.
    pub fn unknown(&self, doubt: Doubt) -> Unknown {
        Unknown { doubt, widest: self.widest.get_or_init(|| self.find_widest()).clone(), depth: 0 }
    }

    fn find_widest(&self) -> Vec<String> {
        let mut bits = indexmap::IndexMap::<&str, u32>::new();
        for cell in self.layout.cells.iter().filter(|cell| cell.purpose != Purpose::Scratch) {
            *bits.entry(&cell.name).or_default() += cell.bits();
        }
        let faults = self.layout.injected.iter().filter(|presence| presence.cell().is_some()).count();
        let many_faults = format!("{faults} faults");
        bits.insert(&many_faults, faults as u32);
        bits.sort_by(|_, a, _, b| b.cmp(a));
        let widest = bits.into_iter().filter(|&(_, bits)| bits > 1).take(4);
        widest.map(|(name, bits)| format!("{name} ({bits} bits)")).collect()
    }
}
