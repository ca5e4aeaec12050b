//! The files of a model, with those that they include.

use std::collections::HashMap;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use crate::Error;
use crate::limits::{MAX_ELEMENTS, MAX_FILES, MAX_NESTING, MAX_XML_DEPTH, Room};
use crate::text::{decode_xml, line_ends};

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";

/// The stack that the XML parser needs for each level of elements, with a margin.
const STACK_PER_LEVEL: usize = 1 << 10;

/// Gives the bytes of a file, and a path that is the same however the file was named.
pub type Open<'a> = &'a dyn Fn(&Path) -> io::Result<(PathBuf, Vec<u8>)>;

/// The text of one file.
pub(super) struct Source {
    path: PathBuf,
    text: String,
    /// How deep its elements nest.
    depth: usize,
    /// The file that each `href` in it names.
    includes: HashMap<String, usize>,
}

impl Source {
    pub fn parse(&self) -> Result<Document<'_>, Error> {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let stack = (self.depth + 64) * STACK_PER_LEVEL;
        stacker::maybe_grow(stack, stack, || Document::parse_with_options(&self.text, options))
            .map_err(|cause| Error(format!("{} is not well-formed XML: {cause}", self.path.display())))
    }

    fn error(&self, node: Node<'_, '_>, message: impl Display) -> Error {
        Error(format!(
            "{}:{}: {message}",
            self.path.display(),
            node.document().text_pos_at(node.range().start)
        ))
    }
}

/// Reads files and all that they include.
pub(super) struct Loader<'a> {
    open: Open<'a>,
    pub sources: Vec<Source>,
    /// The files whose includes are being read.
    within: Vec<PathBuf>,
    files: Room,
    bytes: Room,
    elements: Room,
}

impl<'a> Loader<'a> {
    pub fn new(open: Open<'a>) -> Self {
        let (files, elements) = (Room::of(MAX_FILES, "files"), Room::of(MAX_ELEMENTS, "elements"));
        Loader { open, sources: Vec::new(), within: Vec::new(), files, bytes: Room::of_text(), elements }
    }

    /// Gives the file's position among the sources.
    pub fn load(&mut self, path: &Path) -> Result<usize, Error> {
        let shown = path.display();
        let (identity, bytes) =
            (self.open)(path).map_err(|cause| Error(format!("cannot read {shown}: {cause}")))?;
        if self.within.contains(&identity) {
            return Err(Error(format!("{shown} includes itself")));
        } else if self.within.len() > MAX_NESTING {
            return Err(Error(format!("{shown} is included more than {MAX_NESTING} deep")));
        }
        let room = self.files.take(1).and(self.bytes.take(bytes.len()));
        let text = room.and_then(|()| decode_xml(&bytes)).map_err(|cause| cause.at(&shown))?;
        let depth = self.measure(&text).map_err(|(line, cause)| cause.at(format_args!("{shown}:{line}")))?;
        let mut source = Source { path: path.to_owned(), text: text.into(), depth, includes: HashMap::new() };
        if source.text.contains(XINCLUDE) {
            self.within.push(identity);
            source.includes = self.includes(&source)?;
            self.within.pop();
        }
        self.sources.push(source);
        Ok(self.sources.len() - 1)
    }

    /// How deep a file nests, or the line at which it passes a limit. The parser recurses, and expands entities
    /// without a bound on their sum, so this comes first. It leaves the wording of other mistakes to the parser.
    fn measure(&mut self, text: &str) -> Result<usize, (usize, Error)> {
        let (mut reader, mut depth, mut deepest) = (quick_xml::Reader::from_str(text), 0_usize, 0);
        loop {
            let start = reader.buffer_position() as usize;
            let checked = match reader.read_event() {
                Ok(Event::Start(_)) if depth == MAX_XML_DEPTH => {
                    Err(Error(format!("this is nested more than {MAX_XML_DEPTH} deep")))
                }
                Ok(Event::Start(_)) => {
                    depth += 1;
                    deepest = deepest.max(depth);
                    self.elements.take(1)
                }
                Ok(Event::Empty(_)) => self.elements.take(1),
                Ok(Event::End(_)) => {
                    depth = depth.saturating_sub(1);
                    Ok(())
                }
                Ok(Event::DocType(it)) if it.contains("<!ENTITY") => Err(Error::of(
                    "entities of a file's own are not expanded; write their text in their place",
                )),
                Ok(Event::Eof) | Err(_) => return Ok(deepest),
                Ok(_) => Ok(()),
            };
            checked.map_err(|cause| (1 + line_ends(&text[..text.floor_char_boundary(start)]), cause))?;
        }
    }

    fn includes(&mut self, source: &Source) -> Result<HashMap<String, usize>, Error> {
        let mut includes = HashMap::new();
        for node in source.parse()?.descendants().filter(|it| it.has_tag_name((XINCLUDE, "include"))) {
            let href = node.attribute("href").unwrap_or_default();
            if href.is_empty()
                || href.contains("://")
                || node.attribute("parse").is_some_and(|it| it != "xml")
            {
                return Err(
                    source.error(node, "only a local XML file can be included, by its path in `href`")
                );
            }
            let name = percent_encoding::percent_decode_str(href).decode_utf8_lossy();
            let file = self.load(&source.path.with_file_name("").join(&*name));
            includes.insert(href.to_owned(), file.map_err(|cause| source.error(node, cause))?);
        }
        Ok(includes)
    }
}

/// An element of one of the files.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    files: &'a [(&'a Source, Document<'a>)],
    file: usize,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn root(files: &'a [(&'a Source, Document<'a>)], file: usize) -> Self {
        Element { files, file, node: files[file].1.root_element() }
    }

    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).map(str::trim)
    }

    /// An attribute that it must have.
    pub fn need(self, name: &str) -> Result<&'a str, Error> {
        let value = self.attribute(name).filter(|it| !it.is_empty());
        value.ok_or_else(|| self.error(format_args!("<{}> has no `{name}`", self.tag())))
    }

    /// An attribute that it must have, which is `what`.
    pub fn parsed<T: std::str::FromStr>(self, name: &str, what: &str) -> Result<T, Error> {
        let text = self.need(name)?;
        text.parse().map_err(|_| self.error(format_args!("`{text}` is not {what}")))
    }

    /// The `value` of a `<constant>` or a `<bool>`.
    pub fn truth(self) -> Result<bool, Error> {
        match self.need("value")? {
            "1" => Ok(true),
            "0" => Ok(false),
            _ => self.parsed("value", "`true` or `false`"),
        }
    }

    /// Refuses a `unit` in which a number is not what it would be without it.
    pub fn check_unit(self) -> Result<(), Error> {
        match self.attribute("unit") {
            None | Some("bool" | "int" | "float" | "hours" | "hours-1" | "demands") => Ok(()),
            Some(unit) => Err(self.error(format_args!(
                "units are not converted, so one in `{unit}` would give wrong figures; state it in hours, or take out `unit` if the expressions convert it"
            ))),
        }
    }

    pub fn label(self) -> Option<String> {
        let label = self.node.children().find(|it| it.has_tag_name("label"))?;
        Some(crate::weave::one_line(label.text()?)).filter(|it| !it.is_empty())
    }

    /// Where it begins, as `path:line:column`, and then `message`.
    pub fn error(self, message: impl Display) -> Error {
        self.files[self.file].0.error(self.node, message)
    }

    /// The elements in it, but for its label and attributes, with what each include stands for in its place.
    pub fn children(self) -> Result<Vec<Element<'a>>, Error> {
        let mut children = Vec::new();
        for node in self.node.children().filter(Node::is_element) {
            let child = Element { node, ..self };
            match child.tag() {
                "label" | "attributes" => {}
                "include" if node.tag_name().namespace() == Some(XINCLUDE) => {
                    children.extend(child.included()?)
                }
                _ => children.push(child),
            }
        }
        Ok(children)
    }

    /// Its children, of which it must have `N`.
    pub fn exactly<const N: usize>(self) -> Result<[Element<'a>; N], Error> {
        let wrong =
            |all: Vec<_>| self.error(format_args!("<{}> takes {N}, not {} elements", self.tag(), all.len()));
        self.children()?.try_into().map_err(wrong)
    }

    /// What an include selects: the whole file, or what a path such as `xpointer(/opsa-mef/*)` leads to.
    fn included(self) -> Result<Vec<Element<'a>>, Error> {
        let file = self.node.attribute("href").and_then(|href| self.files[self.file].0.includes.get(href));
        let root = Element::root(self.files, *file.ok_or_else(|| self.error("this include was not read"))?);
        let Some(pointer) = self.attribute("xpointer") else { return Ok(vec![root]) };
        let steps =
            pointer.strip_prefix("xpointer(/").and_then(|it| it.strip_suffix(')')).unwrap_or_default();
        let mut selected = vec![root];
        for (depth, step) in steps.split('/').enumerate() {
            if depth > 0 {
                selected =
                    selected.into_iter().map(Element::children).collect::<Result<Vec<_>, _>>()?.concat();
            }
            selected.retain(|it| step == "*" || step == it.tag());
        }
        if selected.is_empty() {
            return Err(self.error(format_args!(
                "`{pointer}` selects nothing; only a plain path such as `xpointer(/opsa-mef/*)` is understood"
            )));
        }
        Ok(selected)
    }
}
