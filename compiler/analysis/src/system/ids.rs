//! Goals, suites and adapters know things only by their ids, such as `Pump[0]` or `Tank.Open#1`. A quoted name can
//! spell the id of something else, and the two would then be taken for one.

use faultweave_diagnostics::{Code, Diagnostic, Span};
use faultweave_model::{Model, ir};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::Usage;
use crate::lower::lower;

/// What ids are put together with.
const JOINTS: [char; 4] = ['[', '.', '#', ','];

impl Checked<'_> {
    /// An error for each declaration that has the id of an earlier one. The system must have no other error.
    pub(super) fn shared_ids(&self) -> Vec<Diagnostic> {
        let mut names = self.items.iter().flat_map(|(_, facts)| &facts.names);
        if !names.any(|it| it.usage == Usage::Declare && it.symbol.name.contains(JOINTS)) {
            return Vec::new();
        }
        let model = lower(self.db, self.system);
        // The members of two things with one id have one id too, so only the first kind that clashes is reported.
        let mut errors = ids(&model).into_iter().map(|(kind, ids)| clashes(kind, ids));
        errors.find(|errors| !errors.is_empty()).unwrap_or_default()
    }
}

/// Each kind of thing that has ids, owners before their members.
fn ids(model: &Model) -> [(&'static str, Vec<(String, ir::Span)>); 17] {
    let node_names = model.node_names();
    let named_nodes = model.nodes.iter_enumerated().filter(|(_, it)| it.name.is_some());
    let machines = || model.machines.iter().map(|it| (it.name.clone(), it.span));
    let vars = model.vars.iter_enumerated().map(|(id, it)| (model.var_name(id), it.span));
    let signals = model.signals.iter_enumerated().map(|(id, it)| (model.signal_name(id), it.span));
    macro_rules! named {
        ($all:expr) => {
            $all.map(|it| (it.name.clone(), it.span)).collect()
        };
    }
    let claims = |claims: Vec<&ir::Claim>| named!(claims.into_iter());
    [
        ("part", named!(model.parts.iter())),
        ("machine", machines().collect()),
        ("fault", named!(model.faults.iter())),
        ("message, input or output", named!(model.events.iter())),
        ("channel", named!(model.channels.iter())),
        ("requirement", named!(model.requirements.iter())),
        ("failure", named!(model.failures.iter())),
        ("mitigation", named!(model.mitigations.iter())),
        ("hazard or tree", claims(model.all_hazards().map(|(claim, _)| claim).collect())),
        ("stated invariant", claims(model.invariants.iter().map(|it| &it.claim).collect())),
        ("response", claims(model.responses.iter().map(|it| &it.claim).collect())),
        ("property", claims(model.properties.iter().map(|it| &it.claim).collect())),
        ("scenario", claims(model.scenarios.iter().map(|it| &it.claim).collect())),
        ("state", model.states.iter_enumerated().map(|(id, it)| (model.state_name(id), it.span)).collect()),
        // The test of a part can `set` any of these.
        ("machine, variable or signal", machines().chain(vars).chain(signals).collect()),
        ("transition", model.transitions.iter().map(|it| (it.id.clone(), it.span)).collect()),
        ("node of a tree", named_nodes.map(|(id, it)| (node_names[id].clone(), it.span)).collect()),
    ]
}

fn clashes(kind: &str, mut ids: Vec<(String, ir::Span)>) -> Vec<Diagnostic> {
    let span = |it: ir::Span| Span { file: it.file.index(), start: it.start as usize, end: it.end as usize };
    ids.sort_by_key(|&(_, place)| place);
    let (mut owners, mut reported, mut errors) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
    for (id, place) in &ids {
        // The transitions that a fault gives to all of an array share their id.
        if let Some(first) = owners.insert(id, *place).filter(|first| kind != "transition" || first != place)
            && reported.insert(place)
        {
            errors
                .push_mut(Diagnostic::new(
                    Code::DuplicateName,
                    span(*place),
                    format!("`{id}` is already the id of a {kind}"),
                ))
                .label(span(first), "that one is declared here")
                .help("rename one of them, since tests and results could not tell them apart");
        }
    }
    errors
}
