//! States that no chain of transitions leads to, whatever the guards say.

use faultweave_diagnostics::Code;
use rustc_hash::FxHashMap;

use super::Checked;
use crate::facts::{Move, Place};
use crate::{Kind, Members, Symbol, members};

/// The ways from state to state in one machine. States are positions among its members.
struct Ways<'a> {
    members: &'a Members,
    /// The targets of each state's transitions.
    targets: Vec<Vec<usize>>,
    initial_child: Vec<Option<usize>>,
    reached: Vec<bool>,
}

impl<'a> Ways<'a> {
    /// With all that can be reached from the start marked.
    fn new<'m>(members: &'a Members, moves: impl Iterator<Item = &'m Move>) -> Self {
        let count = members.all().len();
        let mut ways = Self {
            members,
            targets: vec![Vec::new(); count],
            initial_child: vec![None; count],
            reached: vec![false; count],
        };
        let mut starts = Vec::new();
        for state in members.all().iter().filter(|it| it.initial) {
            match state.parent {
                Some(parent) => ways.initial_child[parent] = Some(state.position),
                None => starts.push(state.position),
            }
        }
        for step in moves {
            step.from.map_or(&mut starts, |from| &mut ways.targets[from]).push(step.to);
        }
        ways.enter(starts);
        ways
    }

    fn enter(&mut self, mut pending: Vec<usize>) {
        while let Some(target) = pending.pop() {
            let leaf =
                std::iter::successors(Some(target), |&it| self.initial_child[it]).last().unwrap_or(target);
            for state in self.members.ancestry(leaf) {
                if !std::mem::replace(&mut self.reached[state], true) {
                    pending.extend(&self.targets[state]);
                }
            }
        }
    }
}

/// For each member, whether it is a state that `moves` can lead to.
pub(crate) fn reachable<'m>(members: &Members, moves: impl Iterator<Item = &'m Move>) -> Vec<bool> {
    Ways::new(members, moves).reached
}

impl Checked<'_> {
    pub(super) fn lint_unreachable_states(&mut self) {
        let mut moves = FxHashMap::<&Symbol, Vec<&Move>>::default();
        for step in self.facts.iter().flat_map(|facts| &facts.moves) {
            moves.entry(&step.machine).or_default().push(step);
        }
        let db = self.db;
        for (item, _) in self
            .items
            .clone()
            .into_iter()
            .filter(|(it, _)| matches!(it.kind(db), Kind::Machine | Kind::Mitigation))
        {
            let members = members(db, item);
            let moves = moves.remove(item.symbol(db)).unwrap_or_default();
            let mut ways = Ways::new(members, moves.iter().copied());
            let mut has_way_in = vec![false; members.all().len()];
            moves.iter().filter(|it| it.from != Some(it.to)).for_each(|it| has_way_in[it.to] = true);
            // What only a dead state leads to is dead for the same reason, so the states with no way in go first.
            let mut states: Vec<_> =
                members.of(&[Kind::State]).filter(|it| !ways.reached[it.position]).collect();
            states.sort_by_key(|it| has_way_in[it.position] || it.initial);
            for state in states {
                if !ways.reached[state.position] {
                    ways.enter(vec![state.position]);
                    let how = if has_way_in[state.position] {
                        "chain of transitions leads from the start"
                    } else {
                        "transition leads"
                    };
                    let message = format!("no {how} to `{}`", state.symbol);
                    self.report(
                        item,
                        Code::UnreachableState,
                        Place::Declaration(state.symbol.clone()),
                        message,
                    );
                }
            }
        }
    }
}
