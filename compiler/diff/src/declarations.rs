//! The declarations that were added, removed, renamed or edited. Layout, comments and the file that holds one do not count.

use std::fmt;

use faultweave_model::ir::{FileId, Model, Place, Span};
use faultweave_syntax::{NodeOrToken, SyntaxKind, SyntaxNode, literal, parse};
use indexmap::{IndexMap, IndexSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::pairs;
use crate::renames::Renames;

/// How many words on each side of an edit are shown with it, in a declaration of more than [`SHORT`] words.
const CONTEXT: usize = 5;
const SHORT: usize = 24;

/// A declaration that is not the same on both sides.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Declaration {
    /// What it declares: `const`, `state`, `transition`.
    pub kind: &'static str,
    /// Its name, after those of its component and of its machine, tree or table.
    pub name: String,
    /// What became of it.
    pub edit: Edit,
    /// Its old name, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_name: Option<String>,
    /// If it was changed, its old text; of a long one, the part that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    /// The same of its new text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
    /// Where it is on the new side, or else where it was.
    #[serde(flatten)]
    pub place: Place,
}

/// What became of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Edit {
    Added,
    Removed,
    Changed,
    /// It has a new name, and is otherwise as it was.
    Renamed,
    /// It has a new place among its like, whose order can matter.
    Reordered,
}

/// What a declaration is matched by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: &'static str,
    /// The component that it is in.
    pub component: Option<String>,
    /// The kind and the name of the outermost other declaration around it.
    pub owner: Option<(&'static str, String)>,
    pub name: String,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.owner.as_ref().map(|(_, name)| name);
        self.component.iter().chain(owner).try_for_each(|outer| write!(f, "{outer}."))?;
        f.write_str(&self.name)
    }
}

/// One declaration, without those inside it.
#[derive(Clone)]
pub struct Entry {
    pub parent: Option<Key>,
    pub tokens: Vec<String>,
    /// Each token as it is written, with what separates it from the next.
    written: Vec<String>,
    span: Span,
}

/// The declarations of one side.
pub type Entries = IndexMap<Key, Entry>;

/// The declarations of both sides, under their new names.
pub struct Outline<'a> {
    models: [&'a Model; 2],
    entries: IndexMap<Key, [Option<Entry>; 2]>,
    reordered: IndexSet<Key>,
    pub renames: Renames,
    /// The old key of each renamed declaration, and each old word with the new one for it.
    old_keys: FxHashMap<Key, Key>,
    new_words: FxHashSet<(String, String)>,
}

/// The word for a node that is listed on its own, if it has a name.
fn kind_of(node: &SyntaxNode) -> Option<&'static str> {
    use SyntaxKind::*;
    let says =
        |word: &&str| node.children_with_tokens().any(|it| it.kind() == Keyword && it.to_string() == *word);
    Some(match node.kind() {
        Event => ["input", "output", "message"].into_iter().find(says)?,
        TreeNode => ["gate", "event"].into_iter().find(says)?,
        Tick => "tick",
        Const => "const",
        TypeAlias => "type",
        Enum => "enum",
        Function => "fn",
        Signal => "signal",
        Channel => "channel",
        Requirement => "requirement",
        Machine => "machine",
        Fault => "fault",
        Invariant => "invariant",
        Hazard => "hazard",
        Tree => "tree",
        Failures => "failures",
        Failure => "failure",
        Mitigation => "mitigation",
        Response => "response",
        Property => "property",
        Scenario => "scenario",
        Common => "common",
        Component => "component",
        Part => "part",
        Var => "var",
        Timer => "timer",
        State => "state",
        Transition => "transition",
        _ => return None,
    })
}

/// Adds the declarations inside `node`, and gives its other tokens to `parent`.
fn collect(node: &SyntaxNode, file: FileId, parent: Option<&Key>, entries: &mut Entries) {
    for child in node.children_with_tokens() {
        let child = match child {
            NodeOrToken::Node(child) => child,
            NodeOrToken::Token(token) => {
                let Some(Entry { tokens, written, .. }) = parent.map(|it| &mut entries[it]) else { continue };
                match written.last_mut() {
                    Some(last) if token.kind().is_trivia() => {
                        last.extend((!last.ends_with(' ')).then_some(' '))
                    }
                    Some(last) if [";", ","].contains(&token.text()) => last.push_str(token.text()),
                    _ => {
                        tokens.push(literal::name(token.text()).into());
                        written.push(token.text().into());
                    }
                }
                continue;
            }
        };
        let name = child.children().find(|it| it.kind() == SyntaxKind::Name).map(|it| it.to_string());
        let Some(kind) = kind_of(&child).filter(|&kind| name.is_some() || kind == "tick") else {
            collect(&child, file, parent, entries);
            continue;
        };
        let name = literal::name(name.as_deref().unwrap_or_default().trim());
        let (component, owner) = match parent {
            None => (None, None),
            Some(it) if it.kind == "component" => (Some(it.name.clone()), None),
            Some(it) => (it.component.clone(), it.owner.clone().or_else(|| Some((it.kind, it.name.clone())))),
        };
        let key = Key { kind, component, owner, name: name.into() };
        let start = child.text_range().start().into();
        let span = Span { file, start, end: start };
        entries.entry(key.clone()).or_insert(Entry {
            parent: parent.cloned(),
            tokens: Vec::new(),
            written: Vec::new(),
            span,
        });
        collect(&child, file, Some(&key), entries);
    }
}

impl<'a> Outline<'a> {
    pub fn of(models: [&'a Model; 2]) -> Self {
        let sides = models.map(|model| {
            let mut entries = IndexMap::new();
            for (id, file) in model.files.iter_enumerated() {
                collect(&parse(file.text()).syntax(), id, None, &mut entries);
            }
            entries
        });
        let renames = Renames::between(&sides);
        let [old, new] = sides;
        let rekeyed = |(key, entry): (Key, Entry)| {
            (renames.key(&key), Entry { parent: entry.parent.as_ref().map(|it| renames.key(it)), ..entry })
        };
        let sides: [Entries; 2] = [old.into_iter().map(rekeyed).collect(), new];
        // Each of the kinds whose order matters, with the one of its like just before it that both sides have.
        let [before, after] = sides.each_ref().map(|side| {
            let mut last = IndexMap::new();
            let kept = side.iter().filter(|(key, _)| sides.iter().all(|side| side.contains_key(*key)));
            let ordered = kept
                .filter(|(key, _)| ["machine", "part", "fault", "transition", "timer"].contains(&key.kind));
            IndexMap::<_, _>::from_iter(
                ordered.map(|(key, entry)| (key, last.insert((key.kind, &entry.parent), key))),
            )
        });
        let reordered =
            after.into_iter().filter(|(key, earlier)| before[key] != *earlier).map(|(key, _)| key.clone());
        Outline {
            models,
            reordered: reordered.collect(),
            entries: pairs(sides).collect(),
            old_keys: renames.0.keys().map(|old| (renames.key(old), old.clone())).collect(),
            new_words: renames.0.iter().map(|(old, new)| (old.name.clone(), new.clone())).collect(),
            renames,
        }
    }

    fn is_same_word(&self, (old, new): &(&String, &String)) -> bool {
        old == new || self.new_words.contains(&((*old).clone(), (*new).clone()))
    }

    fn reads_alike(&self, old: &Entry, new: &Entry) -> bool {
        old.tokens.len() == new.tokens.len()
            && old.tokens.iter().zip(&new.tokens).all(|it| self.is_same_word(&it))
    }

    fn edit(&self, key: &Key) -> Option<Edit> {
        match &self.entries[key] {
            [None, _] => Some(Edit::Added),
            [_, None] => Some(Edit::Removed),
            [Some(old), Some(new)] if !self.reads_alike(old, new) || old.parent != new.parent => {
                Some(Edit::Changed)
            }
            _ if self.old_keys.contains_key(key) => Some(Edit::Renamed),
            _ => self.reordered.contains(key).then_some(Edit::Reordered),
        }
    }

    /// The old and the new text of a declaration that was edited, or of long ones the part that differs.
    fn texts(&self, sides: &[Option<Entry>; 2]) -> Option<[String; 2]> {
        let (old, new) =
            sides[0].as_ref().zip(sides[1].as_ref()).filter(|(old, new)| !self.reads_alike(old, new))?;
        let before = old.tokens.iter().zip(&new.tokens).take_while(|it| self.is_same_word(it)).count();
        let ends = old.tokens[before..].iter().rev().zip(new.tokens[before..].iter().rev());
        let after = ends.take_while(|it| self.is_same_word(it)).count();
        let context = if old.tokens.len().max(new.tokens.len()) > SHORT { CONTEXT } else { SHORT };
        let [head, tail] = [before, after].map(|same| same.saturating_sub(context));
        Some([old, new].map(|Entry { written, .. }| {
            let [open, close] =
                [(head, "… "), (tail, " …")].map(|(cut, mark)| if cut > 0 { mark } else { "" });
            format!("{open}{}{close}", written[head..written.len() - tail].concat().trim())
        }))
    }

    /// The changes. What came or went with the declaration around it is left out.
    pub fn changes(&self) -> Vec<Declaration> {
        let change = |(key, sides): (&Key, &[Option<Entry>; 2])| {
            let (edit, side) = (self.edit(key)?, usize::from(sides[1].is_some()));
            let entry = sides[side].as_ref()?;
            let is_implied = matches!(edit, Edit::Added | Edit::Removed)
                && entry.parent.as_ref().is_some_and(|parent| self.edit(parent) == Some(edit));
            (!is_implied).then(|| {
                let (old, new) = self.texts(sides).map(|[old, new]| (old, new)).unzip();
                let (old_name, place) =
                    (self.old_keys.get(key).map(Key::to_string), self.models[side].place(entry.span));
                Declaration { kind: key.kind, name: key.to_string(), edit, old_name, old, new, place }
            })
        };
        self.entries.iter().filter_map(change).collect()
    }

    /// Each declaration that was edited, or uses a definition that was, with all the words in it.
    pub fn touched(&self) -> impl Iterator<Item = (&Key, impl Iterator<Item = &String>)> {
        let words = |key: &Key| self.entries[key].iter().flatten().flat_map(|entry| &entry.tokens);
        let mut touched =
            IndexSet::<&Key>::from_iter(self.entries.keys().filter(|key| self.edit(key).is_some()));
        let mut users = FxHashMap::<&String, Vec<&Key>>::default();
        let mut contents = users.clone();
        for key in self.entries.keys().filter(|_| !touched.is_empty()) {
            key.component.iter().for_each(|component| contents.entry(component).or_default().push(key));
            words(key).for_each(|word| users.entry(word).or_default().push(key));
        }
        let mut next = 0;
        while let Some(&key) = touched.get_index(next) {
            if ["const", "type", "enum", "fn", "signal", "fault", "mitigation"].contains(&key.kind) {
                touched.extend(users.remove(&key.name).unwrap_or_default());
            }
            // The arguments of a part reach all that its component declares.
            for word in words(key).filter(|_| key.kind == "part") {
                touched.extend(contents.remove(word).unwrap_or_default());
            }
            next += 1;
        }
        touched.into_iter().map(move |key| (key, words(key)))
    }
}
