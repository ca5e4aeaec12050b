//! Lining up the outputs that were expected with those that came.

use faultweave_model::suite::Output;

/// Two lists whose table would have more cells than this are lined up by position.
const MAX_CELLS: usize = 4_000_000;

/// What a row is worth in which the two are equal, and one in which only their names are.
const EQUAL: u32 = 3;
const SAME_NAME: u32 = 1;

/// The rows of a comparison, each with the position of an expected output, of an actual one, or of both. As many as
/// can be have equal outputs, as in a longest common subsequence, so one missing output spoils only its own row.
pub fn align(expected: &[Output], actual: &[Output]) -> Vec<(Option<usize>, Option<usize>)> {
    let (rows, columns) = (expected.len(), actual.len());
    if (rows + 1).saturating_mul(columns + 1) > MAX_CELLS {
        return (0..rows.max(columns))
            .map(|at| ((at < rows).then_some(at), (at < columns).then_some(at)))
            .collect();
    }
    let worth = |row: usize, column: usize| match (expected.get(row)?, actual.get(column)?) {
        (a, b) if a == b => Some(EQUAL),
        (a, b) => (a.name == b.name).then_some(SAME_NAME),
    };
    // The most that the outputs from each pair of positions on can be worth.
    let mut best = vec![vec![0; columns + 1]; rows + 1];
    for (row, column) in (0..rows).rev().flat_map(|row| (0..columns).rev().map(move |column| (row, column))) {
        let paired = worth(row, column).map_or(0, |it| it + best[row + 1][column + 1]);
        best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
    }
    let (mut row, mut column, mut lines) = (0, 0, Vec::new());
    while row < rows || column < columns {
        let is_pair =
            worth(row, column).is_some_and(|it| it + best[row + 1][column + 1] == best[row][column]);
        let is_missing = !is_pair && row < rows && best[row + 1][column] == best[row][column];
        lines.push(((is_pair || is_missing).then_some(row), (!is_missing).then_some(column)));
        (row, column) = (row + usize::from(is_pair || is_missing), column + usize::from(!is_missing));
    }
    lines
}
