//! Generated specs are worth testing with: varied, small and alive.

use std::collections::HashSet;
use std::ops::ControlFlow;

use faultweave_analysis::compile_text;
use faultweave_generator::{Feature, Options, spec};
use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Move};

const CORE: &str = "machine |[i: |[k: |[[| clamp | wrap |: -|fn |signal |let |for |else if |any(|all(|count(|choose(|\
    .start(|.stop()|after |every |when |entry |exit | via | while |len(|active(|sent(|override |nominal|drop |block |\
    freeze |in M|transient|permanent|and(|or(|not(|xor(|atleast(|inhibit(|pand(|held(|within(|latched(| external|\
    invariant |hazard | explains ";

const ADDITIONS: &str = "priority |ignore |[i: E|; E2]| in E2|) within | weight |hold |corrupt |duplicate |delay |\
    triggers |total(| tolerates |response |property |until(|scenario | avoid ";

#[test]
fn every_construct_comes_up_and_additions_only_on_request() {
    let corpus = |options: Options| (0..300).map(|seed| spec(seed, &options)).collect::<String>();
    let (core, all) = (corpus(Options::core()), corpus(Options::with_additions()));
    for construct in CORE.split('|') {
        assert!(core.contains(construct), "no `{construct}`");
    }
    for construct in ADDITIONS.split('|') {
        assert!(all.contains(construct) && !core.contains(construct), "`{construct}`");
    }
}

/// What a search of at most `LIMIT` configurations finds.
struct Survey {
    is_complete: bool,
    taken: usize,
    has_error: bool,
}

const LIMIT: usize = 2000;

fn survey(model: &Model) -> Survey {
    let (interp, moves) = (Interpreter::new(model), model.moves().collect::<Vec<_>>());
    let (mut seen, mut taken, mut has_error) = (HashSet::new(), HashSet::new(), false);
    let mut open = vec![(interp.blank(), &[Move::Start][..])];
    while let Some((config, offered)) = open.pop().filter(|_| seen.len() < LIMIT) {
        for action in offered {
            let _ = interp.each_outcome::<()>(&config, action, |outcome, _| {
                match outcome.end {
                    Ok(next) => {
                        taken.extend(outcome.record.taken);
                        open.extend(seen.insert(next.clone()).then_some((next, &moves[..])));
                    }
                    Err(stop) => has_error |= stop != faultweave_model::interp::Stop::Impossible,
                }
                ControlFlow::Continue(())
            });
        }
    }
    Survey { is_complete: seen.len() < LIMIT, taken: taken.len(), has_error }
}

#[test]
fn most_specs_are_small_and_take_most_of_their_transitions() {
    let options = Options::with_additions().without(Feature::Livelocks);
    let models: Vec<Model> = (0..60).map(|seed| compile_text(&spec(seed, &options)).unwrap()).collect();
    let surveys: Vec<Survey> = models.iter().map(survey).collect();
    let transitions: usize = models.iter().map(|model| model.transitions.len()).sum();
    assert!(surveys.iter().filter(|it| it.is_complete).count() > 30);
    assert!(surveys.iter().map(|it| it.taken).sum::<usize>() > transitions / 2);
    assert!((1..30).contains(&surveys.iter().filter(|it| it.has_error).count()));
}
