//! Proofs that another tool can check.

use faultweave_safety::verify::certificates;

use super::{CheckId, Verdict, Verdicts};
use crate::Result;

/// What there is to check of an invariant, a hazard, a `tolerates` or a response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Certificate {
    pub check: CheckId,
    /// Nothing unless the check holds. Otherwise its circuit with an inductive invariant as an AIGER file, or why no such
    /// invariant was found.
    pub aiger: Option<Result<Vec<u8>, String>>,
}

impl Certificate {
    /// A name for its file, as in `invariant-Safe.aig`.
    pub fn file_name(&self) -> String {
        format!("{}.aig", self.check).replace(':', "-")
    }
}

impl Verdicts {
    /// Proves the checks that hold once more, by the engines that leave an inductive invariant.
    pub fn certificates(&self) -> Result<Vec<Certificate>> {
        let hold = Vec::from_iter(
            self.checks.iter().filter(|it| it.verdict == Verdict::Holds).map(|it| it.id.clone()),
        );
        let all = self.spec.context.search(|limits| certificates(&self.spec.model, &hold, limits))?;
        let certificate = |(check, aiger): (_, Option<Result<_, faultweave_search::Unknown>>)| Certificate {
            check,
            aiger: aiger.map(|it| it.map_err(|why| why.to_string())),
        };
        Ok(all.into_iter().map(certificate).collect())
    }
}
