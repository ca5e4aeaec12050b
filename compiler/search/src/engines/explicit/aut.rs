//! The graph of states in the Aldebaran format, which CADP and mCRL2 read.

use std::fmt::Write;

use faultweave_model::suite::{Response, show_list};

use crate::{Doubt, Graph, Limits, Unknown};

impl Graph<'_> {
    /// The whole graph. A label is a move, its choices in brackets, and its outputs after a slash.
    pub fn aut(&self, limits: &Limits) -> Result<String, Unknown> {
        let model = self.interpreter().model;
        let (mut lines, mut count) = (String::new(), 0u64);
        for state in 0..self.states() {
            limits.check().and(limits.allow(self.bytes() + 3 * lines.len()))?;
            let config = self.config(state);
            for &edge in self.edges(state) {
                let outcome = self.outcome(&config, edge);
                outcome.end.map_err(|_| Doubt::Disagreement)?;
                let Response { choices, outputs, .. } = Response::of(model, &outcome.record);
                let mut label = model.show_move(self.action(edge));
                label.extend((!choices.is_empty()).then(|| format!(" [{}]", show_list(&choices))));
                label.extend(
                    outputs
                        .iter()
                        .enumerate()
                        .map(|(at, it)| format!("{} {it}", if at == 0 { " /" } else { "," })),
                );
                let _ = writeln!(lines, "({state}, \"{}\", {})", quote(&label), edge.to);
                count += 1;
            }
        }
        Ok(format!("des (0, {count}, {})\n{lines}", self.states()))
    }
}

/// A label can hold no `"`, mCRL2 splits one at `|`, and both tools hide a step called `i` or `tau`.
fn quote(label: &str) -> String {
    let hides = ["i", "tau"].contains(&label);
    let each = |(at, it): (usize, char)| match it {
        _ if "\"|%".contains(it) || hides && at == 0 => format!("%{:02X}", u32::from(it)),
        _ => it.into(),
    };
    label.char_indices().map(each).collect()
}
