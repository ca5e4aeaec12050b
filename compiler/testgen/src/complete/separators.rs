//! Words that tell states apart.
//!
//! A search backwards from the pairs that differ at once gives a shortest word for every pair, in a table that is
//! quadratic in the states. A beam search then looks for single words that tell one state from many others; it need
//! not find the best.

use faultweave_search::{Doubt, Limits};
use indexmap::IndexSet;

use super::machine::{Comparison, Label, Machine, State, Word};

/// For each pair of states, the first label and the length of a shortest word that tells them apart.
pub struct Separators<'a> {
    pub machine: &'a Machine,
    /// The length is 0 where there is no such word.
    table: Vec<(Label, u32)>,
}

impl<'a> Separators<'a> {
    /// Searches backwards from the pairs that differ at once.
    pub fn new(machine: &'a Machine, limits: &Limits) -> Result<Self, Doubt> {
        let size = machine.size();
        limits.allow(size * size * 12)?;
        let (mut table, mut sources) = (vec![(0, 0); size * size], vec![Vec::new(); size]);
        let mut queue = std::collections::VecDeque::new();
        for one in machine.states() {
            limits.check()?;
            machine.arcs[one].iter().for_each(|arc| sources[arc.to].push((arc.label, one)));
            for other in 1..one {
                let mut labels = machine.arcs[one].iter().map(|arc| arc.label);
                if let Some(label) = labels.find(|&label| machine.split(one, other, &[label]).is_some()) {
                    (table[one * size + other], table[other * size + one]) = ((label, 1), (label, 1));
                    queue.push_back((one as u32, other as u32));
                }
            }
        }
        sources.iter_mut().for_each(|sources| sources.sort_unstable());
        while let Some((one, other)) = queue.pop_front() {
            if queue.len().is_multiple_of(1024) {
                limits.check()?;
            }
            let (length, others) =
                (table[one as State * size + other as State].1 + 1, &sources[other as State]);
            for &(label, a) in &sources[one as State] {
                let alike = &others[others.partition_point(|source| source.0 < label)..];
                for &(_, b) in alike.iter().take_while(|source| source.0 == label) {
                    if table[a * size + b].1 == 0 {
                        (table[a * size + b], table[b * size + a]) = ((label, length), (label, length));
                        queue.push_back((a as u32, b as u32));
                    }
                }
            }
        }
        Ok(Separators { machine, table })
    }

    fn entry(&self, one: State, other: State) -> (Label, u32) {
        self.table[one * self.machine.size() + other]
    }

    /// Whether some word that both states allow gives different outputs.
    pub fn differ(&self, one: State, other: State) -> bool {
        self.entry(one, other).1 > 0
    }

    /// The states that differ from `state`.
    pub fn rivals(&self, state: State) -> impl Iterator<Item = State> {
        self.machine.states().filter(move |&other| self.differ(state, other))
    }

    /// Two states that no test can tell apart, though they allow different moves.
    pub fn twins(&self) -> Option<(State, State)> {
        let pairs = self.machine.states().flat_map(|one| (1..one).map(move |other| (other, one)));
        pairs.into_iter().find(|&(one, other)| !self.differ(one, other))
    }

    /// A shortest word that tells two states apart, or an empty one.
    pub fn shortest(&self, mut one: State, mut other: State) -> Word {
        let length = self.entry(one, other).1;
        let step = |_| {
            let label = self.entry(one, other).0;
            (one, other) = (self.machine.after(one, &[label]), self.machine.after(other, &[label]));
            label
        };
        (0..length).map(step).collect()
    }

    /// Words that each tell `state` from many others, and together from all that differ from it.
    pub fn identifiers(&self, state: State, width: usize) -> Vec<Word> {
        let (mut words, mut left) = (IndexSet::new(), Vec::from_iter(self.rivals(state)));
        while !left.is_empty() {
            let best = self.beam(state, &left, width, &mut words);
            left.retain(|&other| self.machine.split(state, other, &best).is_none());
        }
        words.into_iter().collect()
    }

    /// A beam search for one word that tells `state` from most of `rivals`. It adds all it tries to `words`.
    fn beam(&self, state: State, rivals: &[State], width: usize, words: &mut IndexSet<Word>) -> Word {
        let root = Probe { word: Word::new(), state, alike: rivals.to_vec(), told: 0 };
        let (mut beam, mut best) = (vec![root], (0, Word::new()));
        while !beam.is_empty() {
            let mut next: Vec<_> = beam.iter().flat_map(|probe| self.onward(probe)).collect();
            // A rival that is lost needs another word, which costs far more than a longer one.
            next.sort_by_key(|probe| {
                let lost = rivals.len() - probe.told - probe.alike.len();
                (
                    4 * lost + probe.alike.len() + probe.word.len() + 2 * usize::from(lost > 0),
                    probe.word.len(),
                )
            });
            next.truncate(4 * width);
            for probe in &next {
                if (probe.told, best.1.len()) > (best.0, probe.word.len()) {
                    best = (probe.told, probe.word.clone());
                }
                words.insert(probe.word.clone());
            }
            next.retain(|probe| !probe.alike.is_empty());
            next.retain(|probe| (probe.told + probe.alike.len(), best.1.len()) > (best.0, probe.word.len()));
            next.truncate(width);
            beam = next;
        }
        best.1
    }

    /// Ways to lengthen a word so that it tells at least one more rival.
    fn onward(&self, probe: &Probe) -> Vec<Probe> {
        let mut far = probe.alike.clone();
        far.sort_by_key(|&other| (self.entry(probe.state, other).1, other));
        far.dedup();
        far.retain(|&other| self.entry(probe.state, other).1 > 1);
        let singles = self.machine.arcs[probe.state].iter().map(|arc| vec![arc.label]);
        let longer = far.iter().take(6).chain(far.last()).map(|&other| self.shortest(probe.state, other));
        let follow = |more: Word| {
            let state = self.machine.after(probe.state, &more);
            let (mut alike, mut told) = (Vec::new(), probe.told);
            for &other in &probe.alike {
                match self.machine.compare(probe.state, other, &more) {
                    Comparison::Differ(_) => told += 1,
                    Comparison::Alike(other) if self.differ(state, other) => alike.push(other),
                    _ => {}
                }
            }
            (told > probe.told).then(|| Probe { word: [&probe.word[..], &more].concat(), state, alike, told })
        };
        IndexSet::<Word>::from_iter(singles.chain(longer)).into_iter().filter_map(follow).collect()
    }
}

/// A word, where it leads the state to be identified, and what became of the rivals.
struct Probe {
    word: Word,
    state: State,
    alike: Vec<State>,
    told: usize,
}
