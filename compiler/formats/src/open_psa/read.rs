//! Definitions and formulas.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use faultweave_fta::{Forest, Gate, Kind, Law, Node, NodeId, Top};
use indexmap::IndexSet;
use itertools::Itertools;

use super::expression::Parameters;
use super::files::{Element, Loader, Open};
use super::names::{Scope, Scopes, Table};
use crate::Error;
use crate::limits::{MAX_COMMON_EVENTS, MAX_NESTING, Room};
use crate::trees::{Trees, cycle_message};

/// Where a definition stands.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub scope: Scope,
    /// The fault tree around it.
    tree: Scope,
    is_public: bool,
    depth: usize,
}

impl Setting {
    /// The setting of what `element` defines or holds, given its `role`.
    fn of(self, element: Element<'_>) -> Result<Setting, Error> {
        match element.attribute("role") {
            None => Ok(self),
            Some(role @ ("public" | "private")) => Ok(Setting { is_public: role == "public", ..self }),
            Some(role) => Err(element.error(format_args!("a role is `public` or `private`, not `{role}`"))),
        }
    }
}

pub(super) struct Reader<'a> {
    pub forest: Forest,
    pub scopes: Scopes<'a>,
    pub parameters: Parameters<'a>,
    pub common_events: Room,
    /// Each with the tag that refers to it.
    events: Table<'a, (NodeId, &'a str)>,
    /// The definition of each node that has one; these nodes come first.
    definitions: Vec<(Element<'a>, Setting)>,
    groups: Vec<(Element<'a>, Setting, Vec<NodeId>)>,
    /// The gates that a gate of their own fault tree reads.
    inner: HashSet<NodeId>,
    /// The events whose figure is in doubt, each with the reason.
    doubtful: Vec<(NodeId, Error)>,
    warnings: IndexSet<String>,
}

/// Reads the model that the files at `paths` make up together. Laws that no spec can state are evaluated at `mission`.
pub fn read(paths: &[PathBuf], mission: f64, open: Open<'_>) -> Result<Trees, Error> {
    let mut loader = Loader::new(open);
    let roots = paths.iter().map(|path| loader.load(path)).collect::<Result<Vec<_>, _>>()?;
    let files = loader.sources.iter().map(|it| Ok((it, it.parse()?))).collect::<Result<Vec<_>, Error>>()?;
    let mut reader = Reader {
        forest: Forest::default(),
        scopes: Scopes::new(),
        parameters: Parameters::new(mission),
        common_events: Room::of(MAX_COMMON_EVENTS, "common-cause events"),
        events: Table::new(),
        definitions: Vec::new(),
        groups: Vec::new(),
        inner: HashSet::new(),
        doubtful: Vec::new(),
        warnings: IndexSet::new(),
    };
    for root in roots.into_iter().map(|file| Element::root(&files, file)) {
        if !matches!(root.tag(), "opsa-mef" | "open-psa") {
            return Err(
                root.error(format_args!("an Open-PSA file begins with <opsa-mef>, not <{}>", root.tag()))
            );
        }
        reader.declare(
            root,
            Setting { scope: Scopes::MODEL, tree: Scopes::MODEL, is_public: true, depth: 0 },
        )?;
    }
    reader.define()?;
    let refused = reader.refuse_tops();
    if reader.forest.tops.is_empty() {
        let names = paths.iter().map(|path| path.display()).join(", ");
        return Err(Error(match &refused[..] {
            [] => format!(
                "{names}: there is no gate, so there is nothing to compute; only fault trees are read, not event trees"
            ),
            all => all.iter().map(|(_, reason)| reason).join("\n"),
        }));
    }
    Ok(Trees { forest: reader.forest, warnings: reader.warnings.into_iter().collect(), refused })
}

impl<'a> Reader<'a> {
    /// Enters the names of all that `container` defines.
    fn declare(&mut self, container: Element<'a>, outer: Setting) -> Result<(), Error> {
        if outer.depth > MAX_NESTING {
            return Err(container.error(format_args!("this is nested more than {MAX_NESTING} deep")));
        }
        for element in container.children()? {
            let setting = Setting { depth: outer.depth + 1, ..outer.of(element)? };
            match element.tag() {
                "opsa-mef" | "open-psa" | "model-data" => self.declare(element, setting)?,
                tag @ ("define-fault-tree" | "define-component") => {
                    let scope = self.scopes.enter(outer.scope, element.need("name")?);
                    let tree = if tag == "define-component" { outer.tree } else { scope };
                    self.declare(element, Setting { scope, tree, ..setting })?;
                }
                tag @ ("define-gate" | "define-basic-event" | "define-house-event") => {
                    self.declare_event(element, &tag["define-".len()..], setting)?;
                }
                "define-parameter" => {
                    element.check_unit()?;
                    self.parameters.declare(element, setting.scope, setting.is_public)?;
                }
                "define-CCF-group" => {
                    let lists = element.children()?.into_iter().filter(|it| it.tag() == "members");
                    let members = lists.map(Element::children).collect::<Result<Vec<_>, _>>()?.concat();
                    let members =
                        members.into_iter().map(|it| self.declare_event(it, "basic-event", setting));
                    let members = members.collect::<Result<_, _>>()?;
                    self.groups.push((element, setting, members));
                }
                "define-substitution" => {
                    return Err(element.error(
                        "substitutions are not supported, and the figures would be wrong without them",
                    ));
                }
                "define-alignment" => {
                    return Err(element.error(
                        "the phases of an alignment change the figures, and are not supported; take it out to get those without phases",
                    ));
                }
                tag @ ("define-event-tree"
                | "define-initiating-event"
                | "define-initiating-event-group"
                | "define-consequence"
                | "define-consequence-group"
                | "define-rule"
                | "define-extern-library"
                | "define-extern-function") => {
                    self.warnings.insert(format!("<{tag}> is left out: only the fault trees are read"));
                }
                tag => {
                    return Err(element.error(format_args!("<{tag}> cannot stand in <{}>", container.tag())));
                }
            }
        }
        Ok(())
    }

    fn declare_event(
        &mut self,
        element: Element<'a>,
        kind: &'a str,
        setting: Setting,
    ) -> Result<NodeId, Error> {
        let name = self.name(element, setting)?;
        let id =
            self.forest.nodes.push(Node { name, title: element.label(), kind: Kind::event(Law::missing()) });
        self.events.declare(element, setting.scope, setting.is_public, (id, kind))?;
        self.definitions.push((element, setting));
        Ok(id)
    }

    /// The name under which results show what `element` defines.
    pub fn name(&self, element: Element<'_>, setting: Setting) -> Result<String, Error> {
        let scope = if setting.is_public { Scopes::MODEL } else { setting.scope };
        Ok(self.scopes.full_name(scope, element.need("name")?))
    }

    /// Gives each name its meaning, and finds the tops.
    fn define(&mut self) -> Result<(), Error> {
        for id in (0..self.definitions.len()).map(NodeId::new) {
            let (element, setting) = self.definitions[id.index()];
            match element.tag() {
                "define-gate" => self.formula(id, element.exactly::<1>()?[0], setting)?,
                tag if element.children()?.is_empty() => {
                    if tag == "define-house-event" {
                        self.forest.nodes[id].kind = Kind::Constant(false);
                    }
                }
                "define-house-event" => {
                    self.forest.nodes[id].kind = Kind::Constant(element.exactly::<1>()?[0].truth()?)
                }
                _ => match self.parameters.law(element, &self.scopes, setting.scope) {
                    Ok(law) => self.forest.nodes[id].kind = Kind::event(law),
                    Err(error) => self.doubt(&[id], error)?,
                },
            }
        }
        for (element, setting, members) in std::mem::take(&mut self.groups) {
            self.common_cause(element, setting, &members).or_else(|error| self.doubt(&members, error))?;
        }
        if let Some(cycle) = self.forest.cycle() {
            let first = cycle.iter().find_map(|id| self.definitions.get(id.index()));
            let message = cycle_message(&self.forest, &cycle);
            return Err(first.map_or_else(|| Error::of(&message), |(element, _)| element.error(&message)));
        }
        for (node, (element, _)) in (0..).map(NodeId::new).zip(&self.definitions) {
            if element.tag() == "define-gate" && !self.inner.contains(&node) {
                let Node { name, title, .. } = self.forest.nodes[node].clone();
                self.forest.tops.push(Top { name, title, node });
            }
        }
        Ok(())
    }

    /// Notes that `events` have no figure if `error` is that of a histogram. Any other stops the whole model.
    fn doubt(&mut self, events: &[NodeId], error: Error) -> Result<(), Error> {
        if !std::mem::take(&mut self.parameters.met_histogram) {
            return Err(error);
        }
        self.doubtful.extend(events.iter().map(|&id| (id, error.clone())));
        Ok(())
    }

    /// Takes the tops that read a doubtful event out of the forest, and gives each with the reason.
    fn refuse_tops(&mut self) -> Vec<(String, Error)> {
        if self.doubtful.is_empty() {
            return Vec::new();
        }
        let nodes = self.forest.nodes.iter_enumerated();
        let readers =
            nodes.flat_map(|(id, node)| node.inputs().iter().map(move |&it| (it, id))).into_group_map();
        let (mut reasons, mut pending) =
            (HashMap::new(), Vec::from_iter(self.doubtful.iter().map(|(id, it)| (*id, it))));
        while let Some((id, reason)) = pending.pop() {
            if reasons.insert(id, reason).is_none() {
                pending.extend(readers.get(&id).into_iter().flatten().map(|&reader| (reader, reason)));
            }
        }
        let refused = self.forest.tops.extract_if(.., |top| reasons.contains_key(&top.node));
        refused
            .map(|top| {
                (top.name.clone(), Error(format!("`{}` has no figure: {}", top.name, reasons[&top.node])))
            })
            .collect()
    }

    /// Makes `gate` the formula `root`. Formulas may nest to any depth, so those inside it wait in a list.
    fn formula(&mut self, gate: NodeId, root: Element<'a>, setting: Setting) -> Result<(), Error> {
        let mut pending = vec![(gate, root)];
        while let Some((id, element)) = pending.pop() {
            if let Some(named) = self.reference(element, setting)? {
                self.forest.nodes[id].kind = Kind::Gate(Gate::Or, vec![named]);
                continue;
            }
            let mut inputs = Vec::new();
            for input in element.children()? {
                inputs.push(match self.reference(input, setting)? {
                    Some(named) => named,
                    None => pending.push_mut((self.forest.add("", Kind::Constant(false)), input)).0,
                });
            }
            self.forest.nodes[id].kind = connective(&mut self.forest, element, inputs)?;
        }
        Ok(())
    }

    /// What `element` names, if it is a reference.
    fn reference(&mut self, element: Element<'a>, setting: Setting) -> Result<Option<NodeId>, Error> {
        let wanted = match element.tag() {
            "event" => element.attribute("type").unwrap_or("event"),
            tag @ ("gate" | "basic-event" | "house-event") => tag,
            _ => return Ok(None),
        };
        let name = element.need("name")?;
        let found = self
            .events
            .find(&self.scopes, setting.scope, name, |(_, kind)| wanted == "event" || kind == wanted);
        let (id, kind) = found.ok_or_else(|| {
            let noun = wanted.replace('-', " ");
            element.error(format_args!(
                "there is no {noun} `{name}`; if another file defines it, name that file too"
            ))
        })?;
        if kind == "gate" && self.definitions[id.index()].1.tree == setting.tree {
            self.inner.insert(id);
        }
        Ok(Some(id))
    }
}

/// The gate that `element` makes of `inputs`.
fn connective(forest: &mut Forest, element: Element<'_>, inputs: Vec<NodeId>) -> Result<Kind, Error> {
    let at_least = |needed: usize, inputs: Vec<NodeId>| match needed {
        0 => Kind::Constant(true),
        _ if needed > inputs.len() => Kind::Constant(false),
        _ => Kind::Gate(Gate::AtLeast(needed), inputs),
    };
    let bound = |name| element.parsed::<usize>(name, "a whole number");
    Ok(match (element.tag(), inputs.len()) {
        ("constant", 0) => Kind::Constant(element.truth()?),
        ("and", 1..) => Kind::Gate(Gate::And, inputs),
        ("or", 1..) => Kind::Gate(Gate::Or, inputs),
        ("xor", 1..) => Kind::Gate(Gate::Xor, inputs),
        ("not", 1) => Kind::Gate(Gate::Not, inputs),
        ("nand", 1..) => Kind::Gate(Gate::Not, vec![forest.formula(Gate::And, inputs)]),
        ("nor", 1..) => Kind::Gate(Gate::Not, vec![forest.formula(Gate::Or, inputs)]),
        ("iff", 2) => Kind::Gate(Gate::Not, vec![forest.formula(Gate::Xor, inputs)]),
        ("imply", 2) => Kind::Gate(Gate::Or, vec![forest.formula(Gate::Not, vec![inputs[0]]), inputs[1]]),
        ("atleast" | "cardinality", count) if bound("min")? > count => {
            return Err(element.error(format_args!("this asks for {} of its {count} inputs", bound("min")?)));
        }
        ("atleast", 1..) => at_least(bound("min")?, inputs),
        ("cardinality", 1..) => {
            let enough = forest.add("", at_least(bound("min")?, inputs.clone()));
            let too_many = forest.add("", at_least(bound("max")?.saturating_add(1), inputs));
            Kind::Gate(Gate::And, vec![enough, forest.formula(Gate::Not, vec![too_many])])
        }
        (
            tag @ ("constant" | "and" | "or" | "xor" | "not" | "nand" | "nor" | "iff" | "imply" | "atleast"
            | "cardinality"),
            count,
        ) => {
            return Err(element.error(format_args!("<{tag}> cannot have {count} inputs")));
        }
        (tag, _) => return Err(element.error(format_args!("<{tag}> is not a formula"))),
    })
}
