//! Which of the tests that did not pass have one cause.
//!
//! Only the code could settle that, so this goes by evidence. Two failures are taken for one if a single mutant gives
//! just what the implementation sent in both, if their shortest runs have the same stimuli and the same defect, or if
//! they have the same symptom and no two bugs tell them apart.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use faultweave_model::suite::{Action, Test};
use faultweave_rig::Subject;
use faultweave_runner::{Symptom, Verdict};
use faultweave_testgen::mutants::explanations;

use super::campaign::Campaign;
use super::trial::Trial;
use crate::Result;

/// Tests that seem to have gone wrong for one reason.
#[derive(Debug)]
pub struct Cause {
    /// A few words that no other cause has.
    pub name: String,
    /// The positions of the tests, in order.
    pub members: Vec<usize>,
    /// That of the one whose shortest run is shortest.
    pub example: usize,
}

/// What is known of one failure.
struct Case<'a> {
    position: usize,
    trial: &'a Trial,
    /// The symptom of its shortest run, how many steps that has, and those that are no waits, in a fixed order.
    symptom: Symptom,
    steps: usize,
    stimuli: Vec<String>,
    /// The mutants that explain it, each by its number, and their families.
    mutants: BTreeSet<usize>,
    families: BTreeSet<String>,
}

impl<'a> Case<'a> {
    fn all(subject: &Subject, trials: &'a [Trial]) -> Vec<Case<'a>> {
        let case = |(position, trial): (usize, &'a Trial)| {
            let (own, evidence) = (trial.symptom.clone()?, trial.evidence());
            let symptom = evidence.as_ref().and_then(|(test, verdict)| Symptom::of(subject, test, verdict));
            let steps =
                Vec::from_iter(evidence.iter().flat_map(|(test, _)| &test.run.steps).map(|it| &it.action));
            let stimuli = steps.iter().filter(|it| !matches!(it, Action::Wait { .. }));
            let mut stimuli = Vec::from_iter(stimuli.map(ToString::to_string));
            stimuli.sort_unstable();
            let (mutants, families) = Default::default();
            Some(Case {
                position,
                trial,
                symptom: symptom.unwrap_or(own),
                steps: steps.len(),
                stimuli,
                mutants,
                families,
            })
        };
        trials.iter().enumerate().filter_map(case).collect()
    }

    /// Whether both are explained, and by mistakes of different kinds.
    fn is_unlike(&self, other: &Case<'_>) -> bool {
        !self.families.is_empty() && !other.families.is_empty() && self.families.is_disjoint(&other.families)
    }
}

/// The causes of `trials`, as far as their symptoms and shortest runs tell.
pub fn by_symptoms(subject: &Subject, trials: &[Trial]) -> Vec<Cause> {
    group(subject, &Case::all(subject, trials))
}

impl Campaign<'_> {
    /// The causes of the tests so far. Unless none was shrunk, mutants are tried as explanations.
    pub fn causes(&self) -> Result<Vec<Cause>> {
        let (subject, model) = (&self.suite.subject, &self.suite.spec.model);
        let mut cases = Case::all(subject, &self.trials);
        let evidence = |(at, case): (usize, &Case<'_>)| match case.trial.evidence()? {
            (test, Verdict::Fail { actual, .. }) if case.trial.is_examined => {
                Some((at, test, actual.clone()))
            }
            _ => None,
        };
        let failed: Vec<(usize, Test, _)> = cases.iter().enumerate().filter_map(evidence).collect();
        if failed.len() > 1 {
            let (runs, passed) = (Vec::from_iter(failed.iter().map(|it| (&it.1, &it.2[..]))), self.passed());
            let found =
                self.search(None, |limits| explanations(model, &self.generation, &runs, &passed, limits))?;
            for (number, (mutant, explained)) in found.into_iter().enumerate() {
                for at in explained {
                    cases[failed[at].0].mutants.insert(number);
                    cases[failed[at].0].families.insert(mutant.family().into());
                }
            }
        }
        Ok(group(subject, &cases))
    }
}

fn group(subject: &Subject, cases: &[Case<'_>]) -> Vec<Cause> {
    let model = subject.tested();
    let (examined, others): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.trial.is_examined);
    let mut groups = join(by_mutants(examined));
    let mut bare = indexmap::IndexMap::<String, Vec<_>>::new();
    for case in others {
        let resembles =
            |it: &&Case<'_>| it.trial.symptom.as_ref().is_some_and(|it| it.resembles(&case.symptom, model));
        match groups.iter_mut().find(|group| group.iter().filter(|it| it.trial.is_examined).any(resembles)) {
            Some(group) => group.push(case),
            None => bare.entry(case.symptom.describe(model)).or_default().push(case),
        }
    }
    groups.extend(bare.into_values());
    groups.iter_mut().for_each(|group| group.sort_by_key(|case| case.position));
    groups.sort_by_key(|group| group[0].position);
    let mut names = HashSet::new();
    let cause = |group: Vec<&Case<'_>>| {
        let example = group.iter().min_by_key(|case| (!case.trial.is_examined, case.steps))?;
        let words = example.symptom.describe(model);
        let mut numbered = (1..).map(|nth| if nth == 1 { words.clone() } else { format!("{words} ({nth})") });
        let name = numbered.find(|name| names.insert(name.clone()))?;
        Some(Cause {
            name,
            members: group.iter().map(|case| case.position).collect(),
            example: example.position,
        })
    };
    groups.into_iter().filter_map(cause).collect()
}

/// A group for each of as few mutants as greed needs, and one for each case that none explains.
fn by_mutants<'c, 'a>(mut cases: Vec<&'c Case<'a>>) -> Vec<Vec<&'c Case<'a>>> {
    let mut groups = Vec::new();
    loop {
        let explained = |mutant: &usize| cases.iter().filter(|case| case.mutants.contains(mutant)).count();
        let mutants = BTreeSet::from_iter(cases.iter().flat_map(|case| &case.mutants).copied());
        let Some(best) = mutants.into_iter().min_by_key(|mutant| Reverse(explained(mutant))) else { break };
        groups.push(cases.extract_if(.., |case| case.mutants.contains(&best)).collect());
    }
    groups.extend(cases.into_iter().map(|case| vec![case]));
    groups
}

/// Joins groups for as long as any two belong together.
fn join<'c, 'a>(groups: Vec<Vec<&'c Case<'a>>>) -> Vec<Vec<&'c Case<'a>>> {
    let belong_together = |ours: &[&Case<'_>], theirs: &[&Case<'_>]| {
        let mut pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
        let is_same_run =
            |a: &Case<'_>, b: &Case<'_>| a.symptom.defect == b.symptom.defect && a.stimuli == b.stimuli;
        !pairs.clone().any(|(a, b)| a.is_unlike(b))
            && pairs.any(|(a, b)| a.symptom.matches(&b.symptom) || is_same_run(a, b))
    };
    let mut joined = Vec::<Vec<_>>::new();
    for mut group in groups {
        while let Some(at) = joined.iter().position(|other| belong_together(&group, other)) {
            group.extend(joined.remove(at));
        }
        joined.push(group);
    }
    joined
}
