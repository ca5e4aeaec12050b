//! The figures of fault trees for people.

use std::fmt::{self, Display, Formatter};

use faultweave_formats::weave::one_line;
use faultweave_fta::{Analysis, CutSets, Importance, Meaning, Probability};
use faultweave_safety::trees::{in_words, occasion, significant};

use super::result::{Tree, Trees, of_higher_order};
use crate::text::style::{DOUBT, FAINT, STRONG};
use crate::text::{grid, show};

/// How many single points of failure the text names.
const MAX_SINGLE_POINTS: usize = 40;

const DEFINITIONS: &str = "\
P is the top's probability, P1 is P given the event, and P0 is P without it.
Birnbaum = P1 - P0, Fussell-Vesely = (P - P0) / P, achievement = P1 / P, reduction = P / P0.";

impl Trees {
    fn write_probability(&self, f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
        write!(f, "  probability{}: ", occasion(analysis, self.question.mission))?;
        let figure = in_words(&analysis.probability);
        match &analysis.probability {
            Probability::Exact(_) => writeln!(f, "{STRONG}{figure}{STRONG:#}")?,
            Probability::Between { reason, .. } => {
                writeln!(f, "{DOUBT}{figure}{DOUBT:#}\n  no exact figure: {}", one_line(reason))?;
            }
        }
        match (analysis.meaning, analysis.peak, analysis.at_end) {
            (Meaning::End, Some(peak), _) => {
                writeln!(f, "  just before a proof test: at most {}", significant(peak))
            }
            (Meaning::End, ..) | (.., None) => Ok(()),
            (.., Some(at_end)) => writeln!(f, "  at the end of the first mission: {}", significant(at_end)),
        }
    }

    fn write_cut_sets(&self, f: &mut Formatter<'_>, tree: &Tree, sets: &CutSets) -> fmt::Result {
        let scope =
            self.question.max_order.filter(|_| !sets.are_all).map(|most| format!(" up to order {most}"));
        writeln!(f, "  minimal cut sets{}: {STRONG}{}{STRONG:#}", scope.unwrap_or_default(), sets.count)?;
        let orders = sets.by_order.iter().map(|(order, count)| (format!("order {order}"), count.to_string()));
        let orders: Vec<_> =
            orders.chain(of_higher_order(sets).map(|it| ("higher".into(), it.to_string()))).collect();
        let width = orders.iter().map(|(order, count)| order.len() + count.len()).max().unwrap_or(0);
        for (order, count) in &orders {
            writeln!(f, "    {order}  {count:>0$}", width - order.len())?;
        }
        if sets.by_order.first().is_some_and(|&(order, _)| order == 0) {
            writeln!(f, "  {DOUBT}the top needs no failure{DOUBT:#}")?;
        }
        if !sets.are_sufficient {
            writeln!(
                f,
                "  {FAINT}cut sets leave out order and time: the top needs one, but one may not be enough{FAINT:#}"
            )?;
        }
        if !sets.single_points.is_empty() {
            let (named, more) = sets.single_points.split_at(sets.single_points.len().min(MAX_SINGLE_POINTS));
            let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            writeln!(f, "  {DOUBT}single points of failure{DOUBT:#}: {}{more}", one_line(&named.join(", ")))?;
        }
        if tree.listed.as_ref().is_none_or(|it| it.cut_sets.is_empty()) {
            return Ok(());
        }
        let heading =
            vec!["probability".to_owned(), format!("cut set ({} of {})", tree.listed().len(), sets.count)];
        let rows = tree.listed().map(|(events, probability)| {
            let events = if events.is_empty() { "no failure".into() } else { events.join(" + ") };
            vec![probability.map_or("-".into(), significant), events]
        });
        writeln!(f)?;
        grid(f, [heading].into_iter().chain(rows))
    }

    fn write_tree(
        &self,
        f: &mut Formatter<'_>,
        tree @ Tree { name, title, analysis, .. }: &Tree,
    ) -> fmt::Result {
        let title = title.as_ref().map_or(String::new(), |title| format!(" ({})", one_line(title)));
        writeln!(f, "{STRONG}{}{STRONG:#}{title}", one_line(name))?;
        self.write_probability(f, analysis)?;
        match (&analysis.cut_sets, &analysis.halt) {
            (Some(sets), _) => self.write_cut_sets(f, tree, sets)?,
            (None, Some(halt)) if self.question.cut_sets => {
                writeln!(f, "  minimal cut sets: {DOUBT}unknown{DOUBT:#}: {halt}")?
            }
            _ => {}
        }
        if analysis.importance.is_empty() {
            let lacking =
                "  no importance: it needs an exact probability, and events whose order does not matter\n";
            return f.write_str(if self.question.importance { lacking } else { "" });
        }
        let heading = ["event", "probability", "Birnbaum", "Fussell-Vesely", "achievement", "reduction"];
        let row = |it: &Importance| {
            let figures = [it.probability, it.birnbaum, it.fussell_vesely, it.achievement, it.reduction];
            [it.event.clone()].into_iter().chain(figures.map(significant)).collect()
        };
        writeln!(f)?;
        grid(f, [heading.map(String::from).to_vec()].into_iter().chain(analysis.importance.iter().map(row)))
    }

    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.trees.is_empty() {
            writeln!(f, "There is no fault tree.")?;
        }
        for (at, tree) in self.trees.iter().enumerate() {
            write!(f, "{}", if at > 0 { "\n" } else { "" })?;
            self.write_tree(f, tree)?;
        }
        if self.trees.iter().any(|it| !it.analysis.importance.is_empty()) {
            writeln!(f, "\n{FAINT}{DEFINITIONS}{FAINT:#}")?;
        }
        Ok(())
    }
}

impl Display for Trees {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(f, |f| self.write(f))
    }
}
