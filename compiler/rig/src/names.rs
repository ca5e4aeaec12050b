//! Finding what a user names in an option.

use faultweave_diagnostics::wording::{listed, near_miss};

/// The name of the array that has this instance, or else the name itself.
pub fn array_name(name: &str) -> &str {
    name.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(name, |(array, _)| array)
}

/// Those of `all` that have these names. The name of an array stands for each of its instances.
pub fn named<'a, Id: Copy>(
    names: &[String],
    kind: &str,
    all: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<Vec<Id>, String> {
    let (all, mut found) = (Vec::from_iter(all), Vec::new());
    for name in names.iter().map(|name| name.trim().replace('`', "")) {
        let before = found.len();
        found.extend(all.iter().filter(|(_, it)| *it == name || array_name(it) == name).map(|&(id, _)| id));
        if found.len() == before {
            let known = || all.iter().map(|&(_, name)| name);
            let advice = match near_miss(&name, known().map(array_name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None if all.is_empty() => "it has none".into(),
                None => format!("it has {}", listed(known(), "and")),
            };
            return Err(format!("the spec has no {kind} `{name}`; {advice}"));
        }
    }
    Ok(found)
}
