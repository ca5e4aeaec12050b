//! Shares work among tasks that each have searches of their own.

/// The work that each of several tasks gets in the first round, and by what that grows.
const FIRST_ROUND: u64 = 4_000_000;
const GROWTH: u64 = 12;

/// Lets no task starve another. Each is attempted with a small budget; those that say they have run out of it are
/// attempted again with ever larger ones, and the last that is left with all of `budget`.
pub fn in_rounds(tasks: usize, budget: Option<u64>, mut attempt: impl FnMut(usize, Option<u64>) -> bool) {
    let (mut open, mut round) = (Vec::from_iter(0..tasks), FIRST_ROUND);
    while !open.is_empty() {
        let (is_last, mut left) = (budget.is_some_and(|budget| budget <= round), open.len());
        open.retain(|&task| {
            let is_final = is_last || left == 1;
            let is_open = attempt(task, if is_final { budget } else { Some(round) }) && !is_final;
            left -= usize::from(!is_open);
            is_open
        });
        round = round.saturating_mul(GROWTH);
    }
}

/// The budgets of such rounds, of which the last is `budget`.
pub fn budgets(budget: Option<u64>) -> impl Iterator<Item = u64> {
    let last = budget.unwrap_or(u64::MAX);
    std::iter::successors(Some(FIRST_ROUND.min(last)), move |&round| {
        (round < last).then(|| round.saturating_mul(GROWTH).min(last))
    })
}
