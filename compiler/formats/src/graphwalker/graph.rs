//! The models of a system as one graph, in which the vertices that share a state are one place.

use indexmap::{IndexMap, IndexSet};

use super::file::{Element, Model};
use crate::Error;

/// A vertex or an edge, with the number of its model.
pub type Part<'a> = (usize, &'a Element);

pub struct Link<'a> {
    pub edge: Part<'a>,
    pub from: usize,
    pub to: usize,
}

pub struct Graph<'a> {
    /// The vertices of each place. The place before a start edge without a source has none.
    pub places: Vec<Vec<Part<'a>>>,
    pub links: Vec<Link<'a>>,
    pub initial: usize,
    /// The link that must be taken first, if the walk starts with an edge.
    pub first: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(models: &'a [Model], warnings: &mut Vec<String>) -> Result<Self, Error> {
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

        let start =
            start(models, &Vec::from_iter(parts(|it| &it.edges).chain(parts(|it| &it.vertices))), warnings)?;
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
            links.push(Link { edge: (model, edge), from, to });
        }
        let holds_start = |place: &Vec<Part<'_>>| place.iter().any(|vertex| std::ptr::eq(vertex.1, start.1));
        let initial = first.map(|first| links[first].from).or_else(|| places.iter().position(holds_start));
        let initial = initial.ok_or_else(|| Error(format!("the start, {}, is blocked", start.1.shown())))?;
        Ok(Graph { places, links, initial, first })
    }
}

/// The element that walks begin with: the first that a model names, or else the only edge without a source.
/// `parts` are the edges and then the vertices.
fn start<'a>(models: &[Model], parts: &[Part<'a>], warnings: &mut Vec<String>) -> Result<Part<'a>, Error> {
    let mut starts = IndexSet::new();
    for (at, model) in models.iter().enumerate().filter(|(_, model)| !model.start_element_id.is_empty()) {
        let named = (0..parts.len()).filter(|&part| parts[part].1.id == model.start_element_id);
        let missing = || Error(format!("no element has the startElementId `{}`", model.start_element_id));
        starts.insert(named.min_by_key(|&part| parts[part].0 != at).ok_or_else(missing)?);
    }
    if starts.is_empty() {
        let is_start = |edge: &Element| edge.source_vertex_id.is_empty() && !edge.target_vertex_id.is_empty();
        starts.extend((0..parts.len()).filter(|&part| is_start(parts[part].1)));
    }
    let none =
        || Error::of("no model has a startElementId; set one, or name all the files of the system together");
    let start = parts[*starts.first().ok_or_else(none)?];
    for &other in starts.iter().skip(1) {
        warnings.push(format!("tests start at {}, and never at {}", start.1.shown(), parts[other].1.shown()));
    }
    Ok(start)
}
