//! What is known before any search: the start meets the target, or the compiled step has no way to.

use super::{Finding, Findings, Proof};
use crate::space::{Origin, Space};

pub fn findings(space: &Space<'_>, origin: &Origin, wanted: &[usize]) -> Findings {
    let finding = |&target: &usize| match origin.hits.iter().find(|(hit, _)| *hit == target) {
        Some((_, start)) => {
            Some((target, Finding::Run { raw_steps: vec![start.clone()], is_shortest: true }))
        }
        None if space.may_be_reached(target) || origin.doubt.is_some() => None,
        None => Some((target, Finding::Proof(Proof(None)))),
    };
    wanted.iter().filter_map(finding).collect()
}
