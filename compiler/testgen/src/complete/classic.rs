//! The W, Wp, UIO and DS methods. They differ only in the words that identify a state.

use faultweave_search::Limits;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::machine::{Comparison, Label, Machine, State, Word, maximal};
use super::refusal::{Refusal, check_size};
use super::separators::Separators;

/// The classic methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every sequence of a characterising set follows every transition.
    W,
    /// As `W` for the states; a transition is followed only by what identifies its target.
    Wp,
    /// As `Wp`, with one unique input/output sequence for each state.
    Uio,
    /// One distinguishing sequence tells all states apart.
    Ds,
}

impl std::str::FromStr for Method {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Method, Self::Err> {
        match name.to_lowercase().as_str() {
            "w" => Ok(Method::W),
            "wp" => Ok(Method::Wp),
            "uio" => Ok(Method::Uio),
            "ds" => Ok(Method::Ds),
            _ => Err("expected w, wp, uio or ds"),
        }
    }
}

/// How many states of the machine one search for a sequence may hold.
const MAX_HELD: usize = 20_000_000;

/// Every word of up to `extra` steps after an access word, followed by each word of the characterising set;
/// and every word of one step more, followed by what identifies the state that it leads to.
pub fn suite(
    separators: &Separators<'_>,
    method: Method,
    extra: usize,
    limits: &Limits,
) -> Result<Vec<Word>, Refusal> {
    let machine = separators.machine;
    if separators.twins().is_some() {
        return Err(Refusal::Impossible(
            "no sequence that this method needs exists, since two states differ only in the moves that they allow; leave out --method".into(),
        ));
    }
    let own: Vec<Vec<Word>> = match method {
        Method::W => vec![characterising(separators, limits)?; machine.size()],
        Method::Wp => {
            let set = characterising(separators, limits)?;
            (0..machine.size()).map(|state| subset(separators, state, &set)).collect()
        }
        Method::Uio => {
            let word = |state| Ok(vec![unique(separators, state, limits)?]);
            (0..machine.size()).map(word).collect::<Result<_, Refusal>>()?
        }
        Method::Ds => vec![vec![distinguishing(machine, limits)?]; machine.size()],
    };
    let all = Vec::from_iter(IndexSet::<&Word>::from_iter(own.iter().flatten()).into_iter().cloned());

    let (mut tests, mut steps) = (Vec::new(), 0);
    let mut pending = Vec::from_iter(machine.access.iter().cloned().enumerate().map(|start| (start, 0)));
    while let Some(((state, word), depth)) = pending.pop() {
        for suffix in if depth <= extra { &all } else { &own[state] }.iter().chain([&Word::new()]) {
            // A word is cut where the state does not allow it: by then it has told all that it can.
            tests.push([&word, &suffix[..machine.walk(state, suffix).count()]].concat());
            steps += word.len() + suffix.len();
        }
        check_size(steps / 2, limits)?;
        for arc in machine.arcs[state].iter().filter(|_| depth <= extra) {
            let longer = [&word[..], &[arc.label]].concat();
            if longer != machine.access[arc.to] {
                pending.push(((arc.to, longer), depth + 1));
            }
        }
    }
    Ok(maximal(tests))
}

/// Words of which one tells any two states apart.
fn characterising(separators: &Separators<'_>, limits: &Limits) -> Result<Vec<Word>, Refusal> {
    let (machine, mut set) = (separators.machine, Vec::<Word>::new());
    for one in machine.states() {
        limits.check()?;
        for other in 1..one {
            if set.iter().all(|word| machine.split(one, other, word).is_none()) {
                set.push(separators.shortest(one, other));
            }
        }
    }
    Ok(maximal(set))
}

/// Few words of `set` that tell `state` from all others.
fn subset(separators: &Separators<'_>, state: State, set: &[Word]) -> Vec<Word> {
    let tells = |word: &Word, other: State| separators.machine.split(state, other, word).is_some();
    let (mut left, mut words) = (Vec::from_iter(separators.rivals(state)), Vec::new());
    while let Some(best) = set.iter().max_by_key(|word| left.iter().filter(|&&it| tells(word, it)).count())
        && !left.is_empty()
    {
        left.retain(|&other| !tells(best, other));
        words.push(best.clone());
    }
    words
}

/// A word on which `state` gives outputs that no other state does.
fn unique(separators: &Separators<'_>, state: State, limits: &Limits) -> Result<Word, Refusal> {
    let machine = separators.machine;
    let step = |blocks: &Blocks, label| {
        let (here, mut alike) = (blocks[0][0], Vec::new());
        let to = machine.step(here, label)?.0;
        for &other in &blocks[0][1..] {
            match machine.compare(here, other, &[label]) {
                Comparison::Differ(_) => {}
                Comparison::Alike(other) => alike.push(other),
                Comparison::Lost => return None,
            }
        }
        alike.sort_unstable();
        alike.dedup();
        Some(Vec::from_iter((!alike.is_empty()).then(|| [vec![to], alike].concat())))
    };
    let block = Vec::from_iter([state].into_iter().chain(separators.rivals(state)));
    search(machine, block, step, "unique input/output sequence for each state", limits)
}

/// A word on which all states give different outputs.
fn distinguishing(machine: &Machine, limits: &Limits) -> Result<Word, Refusal> {
    let step = |blocks: &Blocks, label| {
        let mut next = Blocks::new();
        for block in blocks {
            let mut arcs: Vec<_> = block.iter().map(|&it| machine.step(it, label)).collect::<Option<_>>()?;
            arcs.sort_unstable_by_key(|&(to, output)| (output, to));
            if arcs.windows(2).any(|pair| pair[0] == pair[1]) {
                return None;
            }
            let alike = arcs.chunk_by(|a, b| a.1 == b.1).filter(|alike| alike.len() > 1);
            next.extend(alike.map(|alike| alike.iter().map(|arc| arc.0).collect()));
        }
        next.sort_unstable();
        next.dedup();
        Some(next)
    };
    search(machine, machine.states().collect(), step, "distinguishing sequence", limits)
}

/// The groups of states that have given the same outputs so far.
type Blocks = Vec<Vec<State>>;

/// Breadth first, a word after which nothing of `block` is left to tell apart.
fn search(
    machine: &Machine,
    block: Vec<State>,
    step: impl Fn(&Blocks, Label) -> Option<Blocks>,
    what: &str,
    limits: &Limits,
) -> Result<Word, Refusal> {
    let first = Vec::from_iter((block.len() > 1).then_some(block));
    let mut seen = IndexMap::<Blocks, (usize, Label), FxBuildHasher>::from_iter([(first, (0, 0))]);
    let (mut at, mut held) = (0, 0);
    while at < seen.len() {
        if let Some(mut found) = seen.get_index_of(&Blocks::new()) {
            let mut word = Word::new();
            while found > 0 {
                word.insert(0, seen[found].1);
                found = seen[found].0;
            }
            return Ok(word);
        }
        limits.check().and(limits.allow(held * 16))?;
        if held > MAX_HELD {
            return Err(Refusal::Unknown(format!(
                "the search for a {what} grew too large; leave out --method"
            )));
        }
        for label in 0..machine.labels as Label {
            if let Some(next) = seen.get_index(at).and_then(|(blocks, _)| step(blocks, label)) {
                let size = next.iter().map(|block| block.len() + 4).sum::<usize>();
                seen.entry(next).or_insert_with(|| {
                    held += size;
                    (at, label)
                });
            }
        }
        at += 1;
    }
    Err(Refusal::Impossible(format!("no {what} exists; leave out --method")))
}
