//! Colours that need the compiler: what each name is, and which words act as keywords.

use faultweave_analysis::navigation::reference_at;
use faultweave_analysis::{Kind, SEVERITIES, Usage};
use faultweave_syntax::ast::{AstNode, Declaration};
use faultweave_syntax::{SyntaxKind as K, SyntaxToken, TextRange};

use crate::{FileRange, Snapshot, glossary, tokens};

/// What a word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A keyword.
    Keyword,
    /// A name of the spec's own.
    Name(Kind, Usage),
    /// A name that the language gives.
    BuiltIn(Kind),
}

impl Snapshot {
    /// The words in a range, in order.
    pub fn highlighting(&self, place: FileRange) -> Vec<(TextRange, Class)> {
        let (db, mut words) = (&self.db, Vec::new());
        for item in self.items_in(place) {
            let root = item.syntax(db);
            // The declarations in a component are items of their own.
            let is_own = |token: &SyntaxToken| {
                item.kind(db) != Kind::Component
                    || token.parent_ancestors().find(|it| Declaration::cast(it.clone()).is_some()).as_ref()
                        == Some(&root)
            };
            let all = root.descendants_with_tokens().filter_map(|it| it.into_token());
            for token in all.filter(tokens::is_word).filter(is_own) {
                let range = token.text_range();
                let name = reference_at(db, item, range.start()).filter(|it| it.range == range);
                let class = name.map(|it| Class::Name(it.symbol.kind, it.usage)).or_else(|| built_in(&token));
                words.extend(class.map(|class| (self.place(item, range).range, class)));
            }
        }
        words.retain(|(range, _)| range.intersect(place.range).is_some());
        words.sort_by_key(|(range, _)| range.start());
        words
    }
}

fn built_in(token: &SyntaxToken) -> Option<Class> {
    let word = token.text();
    Some(Class::BuiltIn(match (token.parent()?.kind(), word) {
        (K::NameRef | K::Quantifier | K::Choose, _) if glossary::function(word).is_some() => Kind::Function,
        (K::NameRef, _) if glossary::TYPES.contains(&word) => Kind::Type,
        (K::NameRef, "nominal") => Kind::Const,
        (K::NameRef, _) if SEVERITIES.iter().any(|(name, _)| *name == word) => Kind::Value,
        (K::NameRef | K::Name | K::Error | K::Literal, _) => return None,
        _ => return Some(Class::Keyword),
    }))
}
