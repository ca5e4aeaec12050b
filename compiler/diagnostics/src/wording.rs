//! Pieces of messages that every phase needs.

/// The candidate that `written` most likely misspells, if one is near enough. Ties go to the first.
pub fn near_miss<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Comparing takes time in the square of the length, and nobody types a longer name.
    const LONGEST: usize = 80;
    let length = written.chars().count();
    let allowed = (length / 3).min(3);
    let lower = written.to_lowercase();
    candidates
        .into_iter()
        .filter(|it| length <= LONGEST && *it != written && it.chars().count().abs_diff(length) <= allowed)
        .map(|it| (strsim::osa_distance(&lower, &it.to_lowercase()), it))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, it)| it)
}

/// `1 input`, `2 inputs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `` `a`, `b` or `c` ``, with `last` before the last. A long list is cut short.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>, last: &str) -> String {
    const SHOWN: usize = 16;
    let mut quoted: Vec<_> =
        names.into_iter().take(SHOWN + 1).map(|it| format!("`{}`", it.as_ref())).collect();
    if quoted.len() > SHOWN {
        quoted[SHOWN] = "more".into();
    }
    match quoted.split_last() {
        Some((end, rest)) if !rest.is_empty() => format!("{} {last} {end}", rest.join(", ")),
        _ => quoted.concat(),
    }
}
