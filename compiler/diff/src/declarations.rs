//! The declarations that were added, removed or edited. Layout, comments and the file that holds one do not count.

use faultweave_model::ir::{FileId, Model, Place, Span};
use faultweave_syntax::{NodeOrToken, SyntaxKind, SyntaxNode, literal, parse};
use indexmap::{IndexMap, IndexSet};

use crate::pairs;

/// A declaration that is not the same on both sides.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Declaration {
    /// What it declares: `const`, `state`, `transition`.
    pub kind: &'static str,
    /// Its name, after that of its machine, tree or table.
    pub name: String,
    /// What became of it.
    pub edit: Edit,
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
    /// It has a new place among its like, whose order can matter.
    Reordered,
}

type Key = (&'static str, String);

/// One declaration, without those inside it.
#[derive(Clone)]
struct Entry {
    parent: Option<Key>,
    tokens: Vec<String>,
    span: Span,
}

/// The declarations of both sides.
pub struct Outline<'a> {
    models: [&'a Model; 2],
    entries: IndexMap<Key, [Option<Entry>; 2]>,
    reordered: IndexSet<Key>,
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
        Var => "var",
        Timer => "timer",
        State => "state",
        Transition => "transition",
        _ => return None,
    })
}

/// Adds the declarations inside `node`, and gives its other tokens to `parent`. `owner` is the outermost name.
fn collect(
    node: &SyntaxNode,
    file: FileId,
    parent: Option<&Key>,
    owner: &str,
    entries: &mut IndexMap<Key, Entry>,
) {
    for child in node.children_with_tokens() {
        let child = match child {
            NodeOrToken::Node(child) => child,
            NodeOrToken::Token(token) => {
                if let Some(parent) =
                    parent.filter(|_| !token.kind().is_trivia() && ![";", ","].contains(&token.text()))
                {
                    entries[parent].tokens.push(literal::name(token.text()).into());
                }
                continue;
            }
        };
        let name = child.children().find(|it| it.kind() == SyntaxKind::Name).map(|it| it.to_string());
        let Some(kind) = kind_of(&child).filter(|&kind| name.is_some() || kind == "tick") else {
            collect(&child, file, parent, owner, entries);
            continue;
        };
        let name = literal::name(name.as_deref().unwrap_or_default().trim());
        let key = (kind, if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") });
        let start = child.text_range().start().into();
        let entry =
            Entry { parent: parent.cloned(), tokens: Vec::new(), span: Span { file, start, end: start } };
        entries.entry(key.clone()).or_insert(entry);
        collect(&child, file, Some(&key), if owner.is_empty() { name } else { owner }, entries);
    }
}

impl<'a> Outline<'a> {
    pub fn of(models: [&'a Model; 2]) -> Self {
        let sides = models.map(|model| {
            let mut entries = IndexMap::new();
            for (id, file) in model.files.iter_enumerated() {
                collect(&parse(file.text()).syntax(), id, None, "", &mut entries);
            }
            entries
        });
        // Each of the kinds whose order matters, with the one of its like just before it that both sides have.
        let [before, after] = sides.each_ref().map(|side| {
            let mut last = IndexMap::new();
            let kept = side.iter().filter(|(key, _)| sides.iter().all(|side| side.contains_key(*key)));
            let ordered =
                kept.filter(|(key, _)| ["machine", "fault", "transition", "timer"].contains(&key.0));
            IndexMap::<_, _>::from_iter(
                ordered.map(|(key, entry)| (key, last.insert((key.0, &entry.parent), key))),
            )
        });
        let reordered =
            after.into_iter().filter(|(key, earlier)| before[key] != *earlier).map(|(key, _)| key.clone());
        Outline { models, reordered: reordered.collect(), entries: pairs(sides).collect() }
    }

    fn edit(&self, key: &Key) -> Option<Edit> {
        match &self.entries[key] {
            [None, _] => Some(Edit::Added),
            [_, None] => Some(Edit::Removed),
            [Some(old), Some(new)] if old.tokens != new.tokens || old.parent != new.parent => {
                Some(Edit::Changed)
            }
            _ => self.reordered.contains(key).then_some(Edit::Reordered),
        }
    }

    /// The changes. What came or went with the declaration around it is left out.
    pub fn changes(&self) -> Vec<Declaration> {
        let change = |(key, sides): (&Key, &[Option<Entry>; 2])| {
            let (edit, side) = (self.edit(key)?, usize::from(sides[1].is_some()));
            let entry = sides[side].as_ref()?;
            let is_implied = matches!(edit, Edit::Added | Edit::Removed)
                && entry.parent.as_ref().is_some_and(|parent| self.edit(parent) == Some(edit));
            let place = || self.models[side].place(entry.span);
            (!is_implied).then(|| Declaration { kind: key.0, name: key.1.clone(), edit, place: place() })
        };
        self.entries.iter().filter_map(change).collect()
    }

    /// Each declaration that was edited, or uses a definition that was, with all the words in it.
    pub fn touched(&self) -> impl Iterator<Item = (&Key, impl Iterator<Item = &String>)> {
        let words = |key: &Key| self.entries[key].iter().flatten().flat_map(|entry| &entry.tokens);
        let mut touched =
            IndexSet::<&Key>::from_iter(self.entries.keys().filter(|key| self.edit(key).is_some()));
        let mut next = 0;
        while let Some(&(kind, name)) = touched.get_index(next).map(|key| (key.0, &key.1)).as_ref() {
            if ["const", "type", "enum", "fn", "signal", "fault", "mitigation"].contains(&kind) {
                let bare = name.rsplit('.').next().unwrap_or_default();
                touched.extend(self.entries.keys().filter(|key| words(key).any(|word| word == bare)));
            }
            next += 1;
        }
        touched.into_iter().map(move |key| (key, words(key)))
    }
}
