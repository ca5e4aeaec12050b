//! Finding what a user names in an option.

use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_model::ir::without_indices;

/// What is left of `id` after `name`, which may leave out the indices of any step of the path.
fn after<'a>(name: &str, id: &'a str) -> Option<&'a str> {
    let Some((step, indexed)) = id.split_once('[').filter(|(step, _)| name.starts_with(step)) else {
        return id.strip_prefix(name);
    };
    let ((indices, rest), name) = (indexed.split_once(']')?, &name[step.len()..]);
    match name.strip_prefix('[') {
        Some(name) => {
            let (given, name) = name.split_once(']')?;
            given.split(',').map(str::trim).eq(indices.split(',')).then(|| after(name, rest))?
        }
        None => after(name, rest),
    }
}

/// Those of `all` that have these names. The name of an array stands for each of its instances, and that of a part for
/// all that is in it.
pub fn named<'a, Id: Copy>(
    names: &[String],
    kind: &str,
    all: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<Vec<Id>, String> {
    let (all, mut found) = (Vec::from_iter(all), Vec::new());
    for name in names.iter().map(|name| name.trim().replace('`', "")) {
        let before = found.len();
        let rests =
            || all.iter().filter_map(|&(id, it)| Some((id, if it == name { "" } else { after(&name, it)? })));
        found.extend(rests().filter(|(_, rest)| rest.is_empty()).map(|(id, _)| id));
        if found.len() == before {
            found.extend(rests().filter(|(_, rest)| rest.starts_with('.')).map(|(id, _)| id));
        }
        if found.len() == before {
            let known = || all.iter().map(|&(_, name)| name);
            let arrays = Vec::from_iter(known().map(without_indices));
            let advice = match near_miss(&name, arrays.iter().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None if all.is_empty() => "it has none".into(),
                None => format!("it has {}", listed(known(), "and")),
            };
            return Err(format!("the spec has no {kind} `{name}`; {advice}"));
        }
    }
    Ok(found)
}
