//! The models of a system as one graph, in which the vertices that share a state are one place.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::file::{Element, Model};
use crate::Error;

/// A vertex or an edge, with the number of its model.
pub type Part<'a> = (usize, &'a Element);

pub struct Link<'a> {
    pub edge: Part<'a>,
    pub from: usize,
    pub to: usize,
    /// Which of the vertices of those places it leaves and reaches.
    pub source: usize,
    pub target: usize,
}

pub struct Graph<'a> {
    /// The vertices of each place. The place before a start edge without a source has none.
    pub places: Vec<Vec<Part<'a>>>,
    pub links: Vec<Link<'a>>,
    pub initial: usize,
    /// Which of the vertices of that place the walk is at.
    pub initial_vertex: usize,
    /// The link that must be taken first, if the walk starts with an edge.
    pub first: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(models: &'a [Model], wanted: Option<&str>, warnings: &mut Vec<String>) -> Result<Self, Error> {
        let parts = |of: fn(&Model) -> &Vec<Element>| {
            models.iter().enumerate().flat_map(move |(at, model)| of(model).iter().map(move |it| (at, it)))
        };
        let (mut places, mut shared) = (Vec::<Vec<Part<'_>>>::new(), IndexMap::new());
        // For each vertex its place, unless it is blocked.
        let mut place_of = IndexMap::new();
        for (model, vertex) in parts(|model| &model.vertices) {
            let place = (!vertex.is_blocked()).then(|| match vertex.shared_state.as_str() {
                "" => places.len(),
                state => *shared.entry(state).or_insert(places.len()),
            });
            match place {
                Some(place) if place == places.len() => places.push(vec![(model, vertex)]),
                Some(place) => places[place].push((model, vertex)),
                None => warnings
                    .push(format!("vertex {} is blocked, and left out with its edges", vertex.shown())),
            }
            if place_of.insert((model, vertex.id.as_str()), place).is_some() {
                return Err(Error(format!("two vertices of one model have the id `{}`", vertex.id)));
            }
        }

        let all = Vec::from_iter(parts(|it| &it.edges).chain(parts(|it| &it.vertices)));
        let starts = match wanted {
            Some(name) => vec![named(models, &all, name)?],
            None => starts(models, &all)?,
        };
        let start = starts[0];
        let (mut links, mut first) = (Vec::new(), None);
        for (model, edge) in parts(|model| &model.edges) {
            let place = |id: &str| {
                let missing =
                    || Error(format!("edge {} names the vertex `{id}`, which its model lacks", edge.shown()));
                place_of.get(&(model, id)).copied().ok_or_else(missing)
            };
            let (is_first, has_source) = (std::ptr::eq(edge, start.1), !edge.source_vertex_id.is_empty());
            if edge.is_blocked() || !has_source && !is_first {
                let why = if edge.is_blocked() { "is blocked" } else { "has no source and is not the start" };
                warnings.push(format!("edge {} {why}, and is left out", edge.shown()));
                continue;
            }
            let from = if has_source { place(&edge.source_vertex_id)? } else { Some(places.len()) };
            let (Some(from), Some(to)) = (from, place(&edge.target_vertex_id)?) else { continue };
            places.resize_with(places.len().max(from + 1), Vec::new);
            first = first.or(is_first.then_some(links.len()));
            let vertex = |place: usize, id: &str| {
                places[place].iter().position(|it| it.0 == model && it.1.id == id).unwrap_or_default()
            };
            let (source, target) = (vertex(from, &edge.source_vertex_id), vertex(to, &edge.target_vertex_id));
            links.push(Link { edge: (model, edge), from, to, source, target });
        }
        let holds_start = |place: &Vec<Part<'_>>| place.iter().any(|vertex| std::ptr::eq(vertex.1, start.1));
        let initial = first.map(|first| links[first].from).or_else(|| places.iter().position(holds_start));
        let initial = initial.ok_or_else(|| Error(format!("the start, {}, is blocked", start.1.shown())))?;
        let vertex = places[initial].iter().position(|vertex| std::ptr::eq(vertex.1, start.1));
        let initial_vertex = first.map(|first| links[first].source).or(vertex).unwrap_or_default();
        let graph = Graph { places, links, initial, initial_vertex, first };
        let reached = graph.reached();
        for &(model, other) in &starts[1..] {
            let id = if other.target_vertex_id.is_empty() { &other.id } else { &other.target_vertex_id };
            let (start, shown) = (start.1.shown(), other.shown());
            if place_of.get(&(model, id.as_str())).copied().flatten().is_some_and(|it| !reached.contains(&it))
            {
                return Err(Error(format!(
                    "the models start at {start} and at {shown}, and the first does not lead to the second; choose with --start NAME"
                )));
            }
            warnings.push(format!("tests start at {start}, and never at {shown}"));
        }
        Ok(graph)
    }

    /// The places that some edges lead to from the start, whatever their guards.
    fn reached(&self) -> IndexSet<usize> {
        let onward = self.links.iter().map(|link| (link.from, link.to)).into_group_map();
        let (mut reached, mut next) = (IndexSet::from([self.initial]), 0);
        while let Some(place) = reached.get_index(next) {
            reached.extend(onward.get(place).into_iter().flatten().copied());
            next += 1;
        }
        reached
    }

    /// Whether it matters which of the vertices of a place is visited, since they differ in name or have actions.
    pub fn is_mixed(&self, place: usize) -> bool {
        let vertices = || self.places[place].iter().map(|it| it.1);
        let has_one_name = vertices().map(|it| &it.name).filter(|it| !it.is_empty()).all_equal();
        self.places[place].len() > 1 && (!has_one_name || vertices().any(|it| !it.actions.is_empty()))
    }
}

/// The element with this id or else this name, either of which may follow its model's name and a point.
fn named<'a>(models: &[Model], parts: &[Part<'a>], name: &str) -> Result<Part<'a>, Error> {
    let with = |key: fn(&Element) -> &String| {
        let is_it = |&&(model, part): &&Part<'a>| {
            *key(part) == name || format!("{}.{}", models[model].name, key(part)) == name
        };
        Vec::from_iter(parts.iter().filter(is_it).copied())
    };
    match &Some(with(|it| &it.id)).filter(|it| !it.is_empty()).unwrap_or_else(|| with(|it| &it.name))[..] {
        [] => Err(Error(format!("--start: no vertex or edge has the name or id `{name}`"))),
        [only] => Ok(*only),
        several => {
            let ids =
                several.iter().map(|(model, part)| format!("{}.{}", models[*model].name, part.id)).join(", ");
            Err(Error(format!("--start: `{name}` names several elements; give one of {ids}")))
        }
    }
}

/// The elements that walks may begin with, of which there is one at least: those that the models name, or else the
/// edges without a source. `parts` are the edges and then the vertices.
fn starts<'a>(models: &[Model], parts: &[Part<'a>]) -> Result<Vec<Part<'a>>, Error> {
    let advice = "name the vertex or edge at which tests begin with --start NAME";
    let mut starts = IndexSet::new();
    for (at, model) in models.iter().enumerate().filter(|(_, model)| !model.start_element_id.is_empty()) {
        let named = (0..parts.len()).filter(|&part| parts[part].1.id == model.start_element_id);
        let missing =
            || Error(format!("no element has the startElementId `{}`; {advice}", model.start_element_id));
        starts.insert(named.min_by_key(|&part| parts[part].0 != at).ok_or_else(missing)?);
    }
    if starts.is_empty() {
        let is_start = |edge: &Element| edge.source_vertex_id.is_empty() && !edge.target_vertex_id.is_empty();
        starts.extend((0..parts.len()).filter(|&part| is_start(parts[part].1)));
    }
    if starts.is_empty() {
        return Err(Error(format!(
            "no model has a startElementId; {advice}, or name all the files of the system together"
        )));
    }
    Ok(starts.into_iter().map(|at| parts[at]).collect())
}
