//! Which rows of a workbook are hidden, and when it is calculated. The library that reads its cells does not tell.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::io::{BufReader, Cursor};

use quick_xml::events::Event;
use zip::ZipArchive;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
type Attributes = HashMap<String, String>;

/// The hidden rows of each sheet, by its name.
pub fn rows(bytes: &[u8]) -> Result<HashMap<String, HashSet<usize>>, Box<dyn Error>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let (mut targets, mut sheets, mut hidden) = (HashMap::new(), Vec::new(), HashMap::new());
    each(&mut archive, "workbook.xml.rels", "Relationship", |mut it| {
        targets.extend(it.remove("Id").zip(it.remove("Target")));
    })?;
    each(&mut archive, "workbook.xml", "sheet", |mut it| {
        sheets.extend(it.remove("name").zip(it.remove("id")))
    })?;
    for (name, id) in sheets {
        let Some(target) = targets.remove(&id) else { continue };
        let (mut rows, mut number) = (HashSet::new(), 0_usize);
        each(&mut archive, &target, "row", |row| {
            number = row.get("r").and_then(|it| it.parse().ok()).unwrap_or(number.saturating_add(1));
            let is_flat = row.get("ht").is_some_and(|it| it.parse() == Ok(0.0));
            if is_flat || row.get("hidden").is_some_and(|it| it == "1" || it == "true") {
                rows.insert(number.saturating_sub(1));
            }
        })?;
        hidden.insert(name, rows);
    }
    Ok(hidden)
}

/// Whether formulas are calculated only on request, and not even before the workbook is saved.
pub fn is_saved_uncalculated(bytes: &[u8]) -> Result<bool, Box<dyn Error>> {
    let mut is_so = false;
    each(&mut ZipArchive::new(Cursor::new(bytes))?, "workbook.xml", "calcPr", |it| {
        is_so = it.get("calcMode").is_some_and(|mode| mode == "manual")
            && it.get("calcOnSave").is_some_and(|it| it == "0" || it == "false");
    })?;
    Ok(is_so)
}

/// Visits the elements called `tag` in the part whose path ends in `ending`.
fn each(
    archive: &mut Archive<'_>,
    ending: &str,
    tag: &str,
    mut visit: impl FnMut(Attributes),
) -> Result<(), Box<dyn Error>> {
    let plain =
        |path: &str| format!("/{}", path.replace('\\', "/").trim_start_matches(['/', '.']).to_lowercase());
    let is_it = |&at: &usize| {
        archive.name_for_index(at).is_some_and(|it| it.is_ok_and(|it| plain(&it).ends_with(&plain(ending))))
    };
    let index = (0..archive.len()).find(is_it).ok_or_else(|| format!("it has no part {ending}"))?;
    let (mut reader, mut buffer) =
        (quick_xml::Reader::from_reader(BufReader::new(archive.by_index(index)?)), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(it) | Event::Empty(it) if it.local_name().as_ref() == tag => {
                let mut attributes = Attributes::new();
                for attribute in it.attributes().with_checks(false) {
                    let attribute = attribute?;
                    let value = quick_xml::escape::unescape(&attribute.value)?.into_owned();
                    attributes.insert(attribute.key.local_name().as_ref().to_owned(), value);
                }
                visit(attributes);
            }
            Event::Eof => return Ok(()),
            _ => buffer.clear(),
        }
    }
}
