//! Shorter runs than those that the engines came upon first.

use std::rc::Rc;

use faultweave_model::interp::Trace;

use super::group::Site;
use super::reach::Inquiry;
use super::roster::Roster;
use crate::engines::Finding;
use crate::engines::bdd::Mode;
use crate::witness::{BRIEF, Editor, Leg, length};
use crate::{Answer, Method};

/// The least work that goes into a shortest run: where data is wide, and where it is so narrow that listing the
/// states would have found one.
const WIDE_WORK: u64 = 8_000_000;
const NARROW_WORK: u64 = 200_000_000;

/// A run that may be longer than it need be.
pub struct Detour<'a> {
    site: Site<'a>,
    roster: Rc<Roster<'a>>,
    question: usize,
    legs: Vec<Leg>,
    method: Method,
}

impl<'a> Detour<'a> {
    pub fn of(
        (site, roster): (Site<'a>, &Rc<Roster<'a>>),
        question: usize,
        (legs, is_shortest): (Vec<Leg>, bool),
        method: Method,
        trace: &Trace,
    ) -> Option<Self> {
        (!is_shortest && trace.steps.len() > 1).then(|| Detour {
            site,
            roster: roster.clone(),
            question,
            legs,
            method,
        })
    }
}

impl<'a> Inquiry<'a, '_> {
    pub(super) fn shorten(&mut self) {
        let mut detours = std::mem::take(&mut self.detours);
        detours.retain(|detour| self.query.targets.contains(&detour.question));
        for Detour { site, roster, question, legs, method } in &mut detours {
            let (space, before) = (site.space, length(legs));
            let (from, target) = (roster.origin.from.as_ref(), &space.targets[site.position(*question)]);
            let mut editor = Editor::new(&space.interp, from, target, self.prover.limits);
            if *method != Method::Simulation {
                editor.drop_detours(legs);
            }
            if before > BRIEF as u64 {
                editor.hasten(legs, space.sampler());
            }
            if length(legs) < before {
                self.offer(*site, *question, legs);
            }
        }
        while let Some(roster) =
            detours.first().filter(|_| !self.query.any_run).map(|detour| detour.roster.clone())
        {
            let together = detours.extract_if(.., |it| Rc::ptr_eq(&it.roster, &roster));
            let (brief, long): (Vec<_>, Vec<_>) = together.partition(|it| length(&it.legs) <= BRIEF as u64);
            let is_narrow =
                |all: &[Detour<'_>]| !roster.space.is_vast() && all.iter().any(|it| it.method != Method::Bdd);
            let work = (4 * self.work).max(if is_narrow(&brief) { NARROW_WORK } else { WIDE_WORK });
            self.search_shorter(&brief, &[Method::Explicit, Method::Bmc, Method::Bdd], work);
            if is_narrow(&long) {
                self.search_shorter(&long, &[Method::Explicit], NARROW_WORK);
            }
        }
    }

    /// Looks for the targets of `detours`, which have one site, again.
    fn search_shorter(&mut self, detours: &[Detour<'a>], methods: &[Method], work: u64) {
        let Some(Detour { site, roster, .. }) = detours.first() else { return };
        let mut wanted = Vec::from_iter(detours.iter().map(|it| site.position(it.question)));
        wanted.sort_unstable();
        let mut schedule = roster
            .schedule(Mode::Shortest, |it| if methods.contains(&it) { wanted.clone() } else { Vec::new() });
        let until = self.query.budget.map_or(work, |budget| budget.min(work));
        while let Some((slot, findings)) =
            (!wanted.is_empty()).then(|| schedule.next(&wanted, until, 0).ok()).flatten()
        {
            for (position, finding) in findings {
                let Finding::Run { legs, is_shortest } = finding else { return };
                self.offer(*site, site.questions[position], &legs);
                if is_shortest || schedule.method(slot).has_circuit() {
                    wanted.retain(|&open| open != position);
                }
            }
        }
    }

    fn offer(&mut self, site: Site<'_>, question: usize, legs: &[Leg]) {
        if let Some(Answer::Reached(known)) = self.answers.get_mut(&question)
            && length(legs) <= known.steps.len() as u64
            && let Ok(trace) = self.prover.confirm(site, self.query.from, question, legs)
            && trace.steps.len() <= known.steps.len()
        {
            *known = trace;
        }
    }
}
