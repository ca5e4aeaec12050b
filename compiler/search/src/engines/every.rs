//! An engine's several targets as one, which a run to any of them reaches.

use super::{Engine, Finding, Findings, Turn};
use crate::Doubt;

pub struct Every<'a> {
    pub engine: Box<dyn Engine + 'a>,
    /// Those that are not yet proved unreachable.
    pub open: Vec<usize>,
}

impl Engine for Every<'_> {
    fn advance(&mut self, _: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        let mut findings = Findings::new();
        for (target, finding) in self.engine.advance(&self.open, turn)? {
            self.open.retain(|&open| open != target || !matches!(finding, Finding::Proof(_)));
            findings.extend(
                (self.open.is_empty() || !matches!(finding, Finding::Proof(_))).then_some((0, finding)),
            );
        }
        Ok(findings)
    }

    fn work(&self) -> u64 {
        self.engine.work()
    }

    fn bytes(&self) -> usize {
        self.engine.bytes()
    }
}
