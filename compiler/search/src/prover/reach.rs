//! One query. Its searches take turns with ever larger shares of work, so that no hard target starves another.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::Prover;
use super::factory::EngineFactory;
use super::group::{Group, Part, Site};
use super::shorten::Detour;
use crate::engines::bdd::Mode;
use crate::engines::{Finding, Findings, folding};
use crate::schedule::Schedule;
use crate::{Answer, Doubt, Method, Query, Slicing, Unknown};

/// The work that optional targets get once the others are settled.
const GRACE: u64 = 8_000_000;

/// A model with no more transitions than this is first searched whole for a moment, which settles most small ones.
const SMALL_MODEL: usize = 200;

/// The work of a search's first turn.
const FIRST_QUOTA: u64 = 100_000;

/// One search.
struct Job<'a, 'm> {
    group: &'a Group<'m>,
    part: Option<&'a Part>,
    /// Its targets that are open, in order.
    open: Vec<usize>,
    /// Whether it is on the whole only until that has had a first turn.
    is_opening: bool,
    /// The work that it may have done by the end of its next turn.
    quota: u64,
    engines: Option<(Rc<EngineFactory<'a>>, Schedule<'a>)>,
}

impl<'a, 'm> Job<'a, 'm> {
    fn new(group: &'a Group<'m>, part: Option<&'a Part>, open: Vec<usize>) -> Self {
        Job { group, part, open, is_opening: false, quota: FIRST_QUOTA, engines: None }
    }

    fn bytes(&self) -> usize {
        self.engines.as_ref().map_or(0, |(_, schedule)| schedule.bytes())
    }
}

pub struct ReachSearch<'a, 'm> {
    pub prover: &'a Prover<'m>,
    pub query: &'a Query<'a>,
    /// The targets that no search will work on any more.
    pub answers: BTreeMap<usize, Answer>,
    /// The runs that may be longer than they need be.
    pub detours: Vec<Detour<'a>>,
    on_proofs: &'a mut dyn FnMut(&[usize], u64),
    jobs: VecDeque<Job<'a, 'm>>,
    /// The memory that those hold.
    bytes: usize,
    /// The work done so far, and that at which it stops.
    pub work: u64,
    end: u64,
}

impl<'a, 'm> ReachSearch<'a, 'm> {
    pub fn new(
        prover: &'a Prover<'m>,
        query: &'a Query<'a>,
        on_proofs: &'a mut dyn FnMut(&[usize], u64),
    ) -> Self {
        let mut asked = BTreeMap::<usize, Vec<usize>>::new();
        query
            .targets
            .iter()
            .chain(&query.optional)
            .for_each(|&it| asked.entry(prover.targets[it].1).or_default().push(it));
        let job = |(group, mut open): (usize, Vec<usize>)| {
            open.sort_unstable();
            open.dedup();
            Job { is_opening: true, ..Job::new(&prover.groups[group], None, open) }
        };
        let mut jobs = Vec::from_iter(asked.into_iter().map(job));
        jobs.sort_by_key(|job| {
            job.group.scope.max_faults.unwrap_or(u32::MAX).min(job.group.scope.faults.len() as u32)
        });
        let answers = BTreeMap::new();
        let detours = Vec::new();
        let end = query.budget.unwrap_or(u64::MAX);
        ReachSearch { prover, query, answers, detours, on_proofs, jobs: jobs.into(), bytes: 0, work: 0, end }
    }

    pub fn answers(mut self) -> Vec<Answer> {
        while let Some(mut job) = self.jobs.pop_front() {
            self.bytes -= job.bytes();
            let is_small = self.prover.interp.model.transitions.len() <= SMALL_MODEL;
            let result = match self.may_go_on() {
                Ok(()) if job.is_opening && (!is_small || job.group.scope.slicing == Slicing::Always) => {
                    Ok(())
                }
                Ok(()) => self.turn(&mut job),
                stop => stop,
            };
            match result {
                _ if job.open.is_empty() => {}
                Ok(()) => self.queue(job),
                // A slice may be small enough where the whole is not.
                Err(_) if job.is_opening && self.may_go_on().is_ok() => self.queue(job),
                Err(doubt) => {
                    for &target in &job.open {
                        let unknown =
                            job.engines.as_ref().map_or(doubt.clone().into(), |(factory, schedule)| {
                                let depth = schedule.depth(job.group.site(job.part).position(target));
                                Unknown { depth, ..factory.space.unknown(doubt.clone()) }
                            });
                        self.answers.insert(target, Answer::Unknown(unknown));
                    }
                }
            }
        }
        self.prover.work.set(self.prover.work() + self.work);
        self.shorten();
        self.query
            .targets
            .iter()
            .chain(&self.query.optional)
            .map(|target| self.answers[target].clone())
            .collect()
    }

    fn may_go_on(&self) -> Result<(), Doubt> {
        let is_reached = |target| matches!(self.answers.get(target), Some(Answer::Reached(_)));
        if self.query.first && self.query.targets.iter().any(is_reached) {
            return Err(Doubt::Preempted);
        }
        self.prover.limits.check()?;
        if self.work < self.end { Ok(()) } else { Err(Doubt::Budget) }
    }

    /// Puts a search back for another turn. After its opening, the targets that have slices go to those.
    fn queue(&mut self, mut job: Job<'a, 'm>) {
        for part in
            if std::mem::take(&mut job.is_opening) { job.group.parts(&self.prover.interp) } else { &[] }
        {
            let own = Vec::from_iter(job.open.extract_if(.., |it| part.questions.binary_search(it).is_ok()));
            self.jobs.extend((!own.is_empty()).then(|| Job::new(job.group, Some(part), own)));
        }
        if !job.open.is_empty() {
            self.bytes += job.bytes();
            self.jobs.push_back(job);
        }
    }

    fn turn(&mut self, job: &mut Job<'a, 'm>) -> Result<(), Doubt> {
        let (site, Prover { interp, limits, .. }) = (job.group.site(job.part), self.prover);
        let positions = |open: &[usize]| Vec::from_iter(open.iter().map(|&it| site.position(it)));
        if job.engines.is_none() {
            let projected = site
                .slice
                .zip(self.query.from)
                .map(|(it, from)| it.project(interp, &site.space.interp, from));
            let factory = EngineFactory::new(
                site.space,
                projected.as_ref().or(self.query.from),
                self.query.faults,
                limits,
            );
            let schedule = factory.schedule(Mode::Fast, self.query.budget, |_| positions(&job.open));
            job.quota = if job.is_opening { schedule.opening().max(1) } else { job.quota };
            let evident = folding::findings(site.space, &factory.origin, &positions(&job.open));
            self.note(job, site, &factory, Method::Explicit, evident);
            job.engines = Some((factory, schedule));
        }
        while !job.open.is_empty() {
            if self.query.targets.iter().all(|target| self.answers.contains_key(target)) {
                self.end = self.end.min(self.work + GRACE);
            }
            self.may_go_on()?;
            let Some((factory, schedule)) = &mut job.engines else { break };
            let (before, is_alone) = (schedule.work(), self.jobs.is_empty() && !job.is_opening);
            let until =
                before.saturating_add(self.end - self.work).min(if is_alone { u64::MAX } else { job.quota });
            let result = schedule.next(&positions(&job.open), until, self.bytes);
            self.work += schedule.work() - before;
            match result {
                Ok((slot, findings)) => {
                    let (factory, method) = (factory.clone(), schedule.method(slot));
                    if !self.note(job, site, &factory, method, findings) {
                        job.engines
                            .iter_mut()
                            .for_each(|(_, schedule)| schedule.dismiss(slot, Doubt::Disagreement));
                    }
                }
                Err(Doubt::Budget) => {
                    job.quota = schedule.work().max(job.quota).saturating_mul(2);
                    break;
                }
                Err(doubt) => return Err(doubt),
            }
        }
        Ok(())
    }

    /// Takes in what an engine has found, and says whether that engine is of further use.
    fn note(
        &mut self,
        job: &mut Job<'a, 'm>,
        site: Site<'a>,
        factory: &Rc<EngineFactory<'a>>,
        method: Method,
        findings: Findings,
    ) -> bool {
        let mut is_useful = true;
        let mut widened = Vec::new();
        let mut proved = Vec::new();
        for (position, finding) in findings {
            let question = site.questions[position];
            let Ok(at) = job.open.binary_search(&question) else { continue };
            let answer = match finding {
                Finding::Proof(proof) => {
                    proved.push(question);
                    if let Some(((_, schedule), lemma)) = job.engines.as_mut().zip(factory.lemma(position)) {
                        schedule.share(lemma);
                    }
                    Some(Answer::Unreachable(proof))
                }
                Finding::Run { raw_steps, is_shortest } => {
                    match self.prover.confirm(site, self.query.from, question, &raw_steps) {
                        Ok(trace) => {
                            self.detours.extend(Detour::of(
                                (site, factory),
                                question,
                                (raw_steps, is_shortest),
                                method,
                                &trace,
                            ));
                            Some(Answer::Reached(trace))
                        }
                        // A circuit takes a step that it cannot follow for a bad one.
                        Err(Doubt::Disagreement) if site.slice.is_none() && method.has_circuit() => {
                            is_useful = false;
                            continue;
                        }
                        Err(Doubt::Disagreement) if site.slice.is_some() => None,
                        Err(doubt) => Some(Answer::Unknown(site.space.unknown(doubt))),
                    }
                }
                Finding::Causes(_) | Finding::WrongGuess { .. } | Finding::Lemmas(_) | Finding::Inputs(_) => {
                    continue;
                }
            };
            job.open.remove(at);
            match answer {
                Some(answer) => _ = self.answers.insert(question, answer),
                None => widened.push(question),
            }
        }
        (self.on_proofs)(&proved, self.work);
        widened.sort_unstable();
        self.jobs.extend((!widened.is_empty()).then(|| Job::new(job.group, None, widened)));
        is_useful
    }
}
