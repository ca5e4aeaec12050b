//! Common-cause groups: each subset of the members gets an event that fails just those (NUREG/CR-5485).

use faultweave_fta::{BetaGroup, Gate, Kind, Law, NodeId};
use itertools::Itertools;

use super::files::Element;
use super::read::{Reader, Setting};
use crate::Error;

/// The number of ways to choose `k` of `n`.
fn choose(n: usize, k: usize) -> f64 {
    (0..k.min(n - k)).fold(1.0, |ways, i| ways * (n - i) as f64 / (i + 1) as f64)
}

impl<'a> Reader<'a> {
    pub fn common_cause(
        &mut self,
        group: Element<'a>,
        setting: Setting,
        members: &[NodeId],
    ) -> Result<(), Error> {
        let (model, name, size) = (group.need("model")?, self.name(group, setting)?, members.len());
        let [_, distribution, factors] = group.exactly()?;
        if size < 2 || distribution.tag() != "distribution" {
            return Err(group.error(
                "a group has <members>, at least two of them, then <distribution>, then its factors",
            ));
        }
        let total = self.parameters.law(distribution, &self.scopes, setting.scope)?;
        let lowest = match model {
            "beta-factor" => size,
            "MGL" => 2,
            "alpha-factor" | "phi-factor" => 1,
            _ => {
                return Err(
                    group.error("the models are `beta-factor`, `MGL`, `alpha-factor` and `phi-factor`")
                );
            }
        };
        let (factors, is_timed) = self.factors(factors, setting, lowest..=size)?;
        let is_timed = is_timed || total.is_timed();
        if model == "beta-factor" && !is_timed {
            members.iter().for_each(|&it| self.forest.nodes[it].kind = Kind::event(total.clone()));
            self.forest.groups.push(BetaGroup {
                name,
                title: group.label(),
                beta: factors[0],
                members: members.to_vec(),
            });
            return Ok(());
        }

        let shares = shares(model, &factors, size).map_err(|message| group.error(message))?;
        let events: f64 = shares.iter().filter(|&&(k, _)| k > 1).map(|&(k, _)| choose(size, k)).sum();
        self.common_events.take(events.round() as usize).map_err(|cause| group.error(cause))?;
        let total = total.at(self.parameters.mission).unwrap_or_default();
        let mut causes = vec![Vec::new(); size];
        for (k, share) in shares {
            let kind = Kind::event(if is_timed {
                Law::AtEnd(share * total)
            } else {
                Law::Probability(share * total)
            });
            if k == 1 {
                members.iter().for_each(|&it| self.forest.nodes[it].kind = kind.clone());
                continue;
            }
            for subset in (0..size).combinations(k) {
                let names = subset.iter().map(|&it| &self.forest.nodes[members[it]].name).join(", ");
                let event = self
                    .forest
                    .add(if k == size { name.clone() } else { format!("{name}[{names}]") }, kind.clone());
                subset.into_iter().for_each(|member| causes[member].push(event));
            }
        }
        members
            .iter()
            .zip(causes)
            .for_each(|(&member, causes)| _ = self.forest.wrap(member, Gate::Or, &causes));
        Ok(())
    }

    /// The factors of the lowest `levels`, in order, and whether any depends on the mission time.
    fn factors(
        &mut self,
        list: Element<'a>,
        setting: Setting,
        levels: std::ops::RangeInclusive<usize>,
    ) -> Result<(Vec<f64>, bool), Error> {
        let (mut factors, mut next) = (Vec::new(), *levels.start());
        for factor in if list.tag() == "factors" { list.children()? } else { vec![list] } {
            let level = if factor.attribute("level").is_some() {
                factor.parsed("level", "a whole number")?
            } else {
                next
            };
            factors.push((level, self.parameters.law(factor, &self.scopes, setting.scope)?));
            next = level.saturating_add(1);
        }
        factors.sort_by_key(|&(level, _)| level);
        if factors.is_empty() || !factors.iter().map(|it| it.0).eq(levels.clone().take(factors.len())) {
            let (lowest, highest) = levels.into_inner();
            return Err(list.error(format_args!(
                "the levels must count up from {lowest} without a gap, to {highest} at most"
            )));
        }
        let values = factors.iter().filter_map(|(_, law)| law.at(self.parameters.mission)).collect();
        Ok((values, factors.iter().any(|(_, law)| law.is_timed())))
    }
}

/// For each size of subset, the share of a member's probability that the event of one such subset gets.
fn shares(model: &str, factors: &[f64], size: usize) -> Result<Vec<(usize, f64)>, &'static str> {
    let (levels, peers) = ((1..).zip(factors.iter().copied()), |k: usize| choose(size - 1, k - 1));
    Ok(match model {
        "beta-factor" => vec![(1, 1.0 - factors[0]), (size, factors[0])],
        "MGL" => {
            let just = |k: usize| {
                factors[..k - 1].iter().product::<f64>() * (1.0 - factors.get(k - 1).unwrap_or(&0.0))
            };
            (1..=factors.len() + 1).map(|k| (k, just(k) / peers(k))).collect()
        }
        "alpha-factor" => match levels.clone().map(|(k, alpha)| k as f64 * alpha).sum::<f64>() {
            0.0 => return Err("the alpha factors are all zero"),
            sum => levels.map(|(k, alpha)| (k, k as f64 * alpha / sum / peers(k))).collect(),
        },
        _ if (factors.iter().sum::<f64>() - 1.0).abs() > 1e-4 => {
            return Err("the phi factors must add up to 1");
        }
        _ => levels.collect(),
    })
}
