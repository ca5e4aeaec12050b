//! Shorter runs than those that the engines came upon first.
//!
//! A run is first edited on the interpreter, which drops detours and shortens waits. Then the engines that go
//! breadth first look for its target again. Their work is bounded, so the result need not be a shortest run.

use std::rc::Rc;

use faultweave_model::interp::Trace;

use super::factory::EngineFactory;
use super::group::Site;
use super::reach::ReachSearch;
use crate::engines::Finding;
use crate::engines::bdd::Mode;
use crate::witness::{Editor, MAX_BREADTH_FIRST_STEPS, RawStep, length};
use crate::{Answer, Method};

/// The least work that goes into a shortest run: where data is wide, and where it is so narrow that listing the
/// states would have found one.
const WIDE_WORK: u64 = 8_000_000;
const NARROW_WORK: u64 = 200_000_000;

/// Data is narrow only if the arguments of all inputs have no more bits than this.
const FEW_ARGUMENT_BITS: u64 = 16;

/// A run that may be longer than it need be.
pub struct Detour<'a> {
    site: Site<'a>,
    factory: Rc<EngineFactory<'a>>,
    question: usize,
    raw_steps: Vec<RawStep>,
    method: Method,
}

impl<'a> Detour<'a> {
    pub fn of(
        (site, factory): (Site<'a>, &Rc<EngineFactory<'a>>),
        question: usize,
        (raw_steps, is_shortest): (Vec<RawStep>, bool),
        method: Method,
        trace: &Trace,
    ) -> Option<Self> {
        (!is_shortest && trace.steps.len() > 1).then(|| Detour {
            site,
            factory: factory.clone(),
            question,
            raw_steps,
            method,
        })
    }
}

impl<'a> ReachSearch<'a, '_> {
    pub(super) fn shorten(&mut self) {
        let mut detours = std::mem::take(&mut self.detours);
        detours.retain(|detour| self.query.targets.contains(&detour.question));
        for Detour { site, factory, question, raw_steps, method } in &mut detours {
            let (space, before) = (site.space, length(raw_steps));
            let (from, target) = (factory.origin.from.as_ref(), &space.targets[site.position(*question)]);
            let mut editor = Editor::new(&space.interp, from, target, self.prover.limits);
            if *method != Method::Simulation {
                editor.drop_detours(raw_steps);
            }
            if before > MAX_BREADTH_FIRST_STEPS as u64 {
                editor.shorten_waits(raw_steps, space.sampler());
            }
            if length(raw_steps) < before {
                self.offer(*site, *question, raw_steps);
            }
        }
        while let Some(factory) =
            detours.first().filter(|_| !self.query.any_run).map(|detour| detour.factory.clone())
        {
            let together = detours.extract_if(.., |it| Rc::ptr_eq(&it.factory, &factory));
            let (short, long): (Vec<_>, Vec<_>) =
                together.partition(|it| length(&it.raw_steps) <= MAX_BREADTH_FIRST_STEPS as u64);
            let is_narrow = |all: &[Detour<'_>]| {
                !factory.space.has_many_bits()
                    && factory.space.argument_bits() <= FEW_ARGUMENT_BITS
                    && all.iter().any(|it| it.method != Method::Bdd)
            };
            let work = if is_narrow(&short) { NARROW_WORK.max(4 * self.work) } else { WIDE_WORK };
            self.search_shorter(&short, &[Method::Explicit, Method::Bmc, Method::Bdd], work);
            if is_narrow(&long) {
                self.search_shorter(&long, &[Method::Explicit], NARROW_WORK);
            }
        }
    }

    /// Looks for the targets of `detours`, which have one site, again.
    fn search_shorter(&mut self, detours: &[Detour<'a>], methods: &[Method], work: u64) {
        let Some(Detour { site, factory, .. }) = detours.first() else { return };
        let mut wanted = Vec::from_iter(detours.iter().map(|it| site.position(it.question)));
        wanted.sort_unstable();
        let mut schedule = factory.schedule(Mode::Shortest, None, |it| {
            if methods.contains(&it) { wanted.clone() } else { Vec::new() }
        });
        let until = self.query.budget.map_or(work, |budget| budget.min(work));
        while let Some((slot, findings)) =
            (!wanted.is_empty()).then(|| schedule.next(&wanted, until, 0).ok()).flatten()
        {
            for (position, finding) in findings {
                let Finding::Run { raw_steps, is_shortest } = finding else { return };
                self.offer(*site, site.questions[position], &raw_steps);
                if is_shortest || schedule.method(slot).has_circuit() {
                    wanted.retain(|&open| open != position);
                }
            }
        }
    }

    fn offer(&mut self, site: Site<'_>, question: usize, raw_steps: &[RawStep]) {
        if let Some(Answer::Reached(known)) = self.answers.get_mut(&question)
            && length(raw_steps) <= known.steps.len() as u64
            && let Ok(trace) = self.prover.confirm(site, self.query.from, question, raw_steps)
            && trace.steps.len() <= known.steps.len()
        {
            *known = trace;
        }
    }
}
