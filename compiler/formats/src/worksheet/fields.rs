//! What a column can mean, and the headers by which it is known.

/// The meaning of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Field {
    Id,
    Item,
    Function,
    Mode,
    Cause,
    Effect,
    Severity,
    Rate,
    Ratio,
    Loss,
    Mission,
    Cost,
    CostMax,
    Table,
    Fault,
    Note,
}

/// Each field with its name for `--column`, and its headers in lower case without spaces. A `*` stands for any ending.
const FIELDS: [(Field, &str, &str); 16] = [
    (
        Field::Id,
        "id",
        "id no nr n ref reference number # failureid failuremodeid modeid fmid fmeaid fmecaid idno idnumber identificationnumber identno refno failuremodeno lfdnr",
    ),
    (
        Field::Item,
        "item",
        "item component part partname element unit equipment device subsystem assembly processstep itemname componentname itemdescription itemfunction itemfunctionalidentification componentfunction processstepfunction composant composants élément bauteil komponente componente",
    ),
    (Field::Function, "function", "function functions fonction funktion función"),
    (
        Field::Mode,
        "mode",
        "failuremode failuremodes failuremodesandcauses failuremodeandcause failuremodedescription faultmode modeoffailure modededéfaillance modesdedéfaillance modededefaillance fehlerart ausfallart fehlermodus ausfallmodus mododefallo mododefalla",
    ),
    (
        Field::Loss,
        "loss",
        "loss β beta lossprobability probabilityofloss failureeffectprobability* effectprobability* conditionalprobability*",
    ),
    (
        Field::Cause,
        "cause",
        "cause* failurecause* rootcause* failuremechanism* ursache* fehlerursache* causa*",
    ),
    (
        Field::Effect,
        "effect",
        "effect* failureeffect* localeffect* endeffect* systemeffect* globaleffect* finaleffect* nexthigher* nextlevel* consequence* conséquence* effet* auswirkung* fehlerfolge* efecto*",
    ),
    (Field::Severity, "severity", "severity* sev s g gravité gravite sévérité schwere* bedeutung severidad"),
    (
        Field::Ratio,
        "ratio",
        "ratio α alpha moderatio* failuremoderatio* failuremodedistribution* modedistribution* distribution fmd modeshare anteil",
    ),
    (
        Field::Rate,
        "rate",
        "rate λ* lambda* fit fits fitrate fpmh rateper* ratefit failurerate* failuresper* basefailurerate* partfailurerate* itemfailurerate* componentfailurerate* tauxdedéfaillance* ausfallrate*",
    ),
    (Field::Mission, "mission", "mission missiontime* operatingtime* operatinghours missionduration*"),
    (Field::Cost, "cost", "lossamount leastlossamount costoffailure costperfailure"),
    (Field::CostMax, "cost-max", "greatestlossamount"),
    (Field::Table, "table", "failuretable"),
    (Field::Fault, "fault", "modelfault"),
    (Field::Note, "note", "note notes remark remarks comment comments"),
];

/// Headers that mean the failure mode only where no other does.
const VAGUE_MODES: [&str; 8] =
    ["mode", "failure", "failuredescription", "fault", "problem", "défaillance", "fehler", "malfunction"];

/// Words that say nothing of what a column holds.
const FILLERS: [&str; 7] =
    ["potential", "possible", "potentiel", "potentielle", "mögliche", "möglicher", "potenzielle"];

impl Field {
    /// The field that `--column` calls `name`.
    pub fn named(name: &str) -> Result<Field, String> {
        let found = FIELDS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name.trim()));
        let names = || Vec::from_iter(FIELDS.iter().map(|(_, name, _)| *name)).join(", ");
        found
            .map(|(field, ..)| *field)
            .ok_or_else(|| format!("`{name}` is no field; the fields are {}", names()))
    }

    /// Its name for `--column`.
    pub fn name(self) -> &'static str {
        FIELDS.iter().find(|(field, ..)| *field == self).map_or("", |(_, name, _)| name)
    }

    /// The field that a header usually means.
    pub(super) fn of(header: &str) -> Option<Field> {
        let key = key(header);
        let matches =
            |known: &str| known.strip_suffix('*').map_or(known == key, |stem| key.starts_with(stem));
        FIELDS.iter().find(|(.., headers)| headers.split(' ').any(matches)).map(|(field, ..)| *field)
    }

    /// Whether several columns can have it, their texts being joined.
    pub(super) fn is_text(self) -> bool {
        matches!(self, Field::Cause | Field::Effect | Field::Note)
    }
}

/// Whether a header could mean the failure mode.
pub fn is_vague_mode(header: &str) -> bool {
    VAGUE_MODES.contains(&key(header).as_str())
}

/// A header's letters in lower case, less what it has in brackets.
fn key(header: &str) -> String {
    let mut depth = 0u32;
    let outside: String = header
        .to_lowercase()
        .chars()
        .filter(|it| {
            depth += u32::from("([".contains(*it));
            let keep = depth == 0;
            depth = depth.saturating_sub(u32::from(")]".contains(*it)));
            keep
        })
        .collect();
    outside
        .split(|it: char| !it.is_alphabetic() && it != '#')
        .filter(|word| !FILLERS.contains(word))
        .collect()
}
