//! Completion: [`context`] says what kinds of thing fit at the cursor, and this module lists them.

mod context;

use faultweave_analysis::navigation::{OWNERS, declarers, visible_symbols};
use faultweave_analysis::{
    EnumTy, File, Item, Kind, SEVERITIES, Symbol, System, Ty, check, contents, domain, inside, interface,
    items_of_kind, members,
};
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::literal::{name, spell_name};
use faultweave_syntax::{DECLARATION_KEYWORDS, SyntaxKind as K, SyntaxToken, TextRange, TextSize};
use indexmap::{IndexMap, IndexSet};

use self::context::Wanted;
use crate::glossary::{self, FUNCTIONS, Habitat};
use crate::imports::{escaped, relative};
use crate::{Snapshot, tokens};

/// The name that is put at the cursor, so that the parser shows where a name would belong.
const STAND_IN: &str = "placeholder";

/// The words and marks after which a blank asks for completions, since only a few names can follow.
const INVITATIONS: &str = "-> is on send ignore via traces explains block override hold drop corrupt duplicate \
    delay freeze triggers rollback rollforward deferred fault: severity: applies: mitigation: traces:";

/// The declarations that no component may hold.
const ONLY_AT_THE_TOP: [&str; 4] = ["import", "tick", "cycle", "component"];

/// What may be written at the cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// The text that a choice replaces.
    pub range: TextRange,
    /// The choices, the likeliest first.
    pub items: Vec<Completion>,
}

/// What a completion is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// A word of the language.
    Keyword,
    /// The path of a file.
    File,
    /// A name.
    Name(Kind),
}

/// One choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The text to write.
    pub text: String,
    /// The arguments to write after it in brackets, for the user to fill in. A component's each need their name.
    pub arguments: Option<Vec<String>>,
    /// What it is.
    pub category: Category,
    /// Its type, title or kind.
    pub detail: Option<String>,
    /// What it means.
    pub docs: Option<&'static str>,
}

impl Completion {
    fn new(text: impl Into<String>, category: Category) -> Self {
        Self { text: text.into(), arguments: None, category, detail: None, docs: None }
    }
}

impl Snapshot {
    /// What to offer unasked, when the character before an offset has just been typed.
    pub fn completions_on_typing(&self, file: File, offset: TextSize, typed: &str) -> Option<Completions> {
        let before = &self.text(file)[..offset.into()];
        let last_word = before.rsplit(char::is_whitespace).nth(1);
        match typed {
            " " if last_word == Some("=") => self.completions(file, offset).filter(|found| {
                !found.items.is_empty()
                    && found.items.iter().all(|it| it.category == Category::Name(Kind::Component))
            }),
            " " if !INVITATIONS.split(' ').any(|it| Some(it) == last_word) => None,
            // The second dot of a range asks for nothing.
            "." if before.ends_with("..") => None,
            "\"" | "/" => {
                let mut found = self.completions(file, offset)?;
                found.items.retain(|it| it.category == Category::File);
                Some(found)
            }
            _ => self.completions(file, offset),
        }
    }

    /// What may be written at an offset.
    pub fn completions(&self, file: File, offset: TextSize) -> Option<Completions> {
        let (root, text) = (self.syntax(file), self.text(file));
        let last = tokens::ending_at(&root, offset);
        let range = match &last {
            Some(token) if token.kind() == K::String => return self.complete_path(file, token, offset),
            Some(token) if matches!(token.kind(), K::Comment | K::Number) => return None,
            // A backtick that is not closed runs to the end of the line.
            Some(token) if token.text().matches('`').count() == 1 => {
                TextRange::new(token.text_range().start(), offset)
            }
            Some(token) if tokens::is_word(token) => token.text_range(),
            _ => tokens::touching(&root, offset, &[K::Ident, K::Keyword])
                .map_or(TextRange::empty(offset), |it| it.text_range()),
        };
        let (head, tail) = (&text[..range.start().into()], &text[range.end().into()..]);
        let trial = file.parse(&self.db).reparse(&format!("{head}{STAND_IN}{tail}")).syntax();
        let word =
            tokens::ending_at(&trial, range.start() + TextSize::of(STAND_IN)).filter(tokens::is_word)?;
        let system = self.systems_of(file).next()?;
        // What is still being typed ends before the cursor, and so does the scope of the names that it binds.
        let unfinished = tokens::before(&word).filter(|it| !matches!(it.text(), "}" | ";"));
        let at = self.items_at(file, unfinished.map_or(range.start(), |it| it.text_range().end())).next();
        let site = Site { snapshot: self, system, at, word: &word, within: None };
        let has_brackets = tail.trim_start_matches(' ').starts_with('(');
        let mut items = IndexMap::new();
        for mut item in context::wanted(&word).into_iter().flat_map(|it| site.list(it)) {
            item.arguments.take_if(|_| has_brackets);
            items.entry(item.text.clone()).or_insert(item);
        }
        Some(Completions { range, items: items.into_values().collect() })
    }

    fn complete_path(&self, file: File, string: &SyntaxToken, offset: TextSize) -> Option<Completions> {
        let (whole, quote) = (string.text_range(), TextSize::new(1));
        let is_closed = string.text().len() > 1 && string.text().ends_with('"');
        let end = if is_closed { whole.end() - quote } else { offset };
        if string.parent()?.kind() != K::Import || !string.text().starts_with('"') || offset > end {
            return None;
        }
        let imported: Vec<_> = self.imports(file).into_iter().map(|it| it.target).collect();
        let others = self.files.iter().filter(|&&it| it != file && !imported.contains(&it));
        let mut paths: Vec<_> =
            others.map(|&it| escaped(&relative(self.path(file), self.path(it)))).collect();
        paths.sort_by_key(|it| it.matches('/').count());
        let items = paths.into_iter().map(|it| Completion::new(it, Category::File)).collect();
        Some(Completions { range: TextRange::new(whole.start() + quote, end), items })
    }
}

/// The place of a completion.
#[derive(Clone, Copy)]
struct Site<'a> {
    snapshot: &'a Snapshot,
    system: System,
    at: Option<(Item<'a>, TextSize)>,
    /// The stand-in, in its own tree.
    word: &'a SyntaxToken,
    /// The part or component before the dot. Only its names can follow.
    within: Option<Item<'a>>,
}

impl<'a> Site<'a> {
    fn list(&self, wanted: Wanted) -> Vec<Completion> {
        let db = &self.snapshot.db;
        let explained = |text, docs| Completion { docs, ..Completion::new(text, Category::Keyword) };
        let value = |text: String| Completion::new(text, Category::Name(Kind::Value));
        match wanted {
            Wanted::Names(kinds) => {
                let names = self.visible(kinds).into_iter().map(|it| self.name(it));
                names.chain(self.ways_to(|it| kinds.contains(&it.kind(db)))).collect()
            }
            Wanted::Calls(kinds, binds) => {
                let calls = self.visible(kinds).into_iter().map(|it| self.call(it, binds));
                calls.chain(self.ways_to(|it| kinds.contains(&it.kind(db)))).collect()
            }
            Wanted::Qualified(owners, kinds) => {
                let found = self.declarations(&[owners]).into_iter().flat_map(|it| members(db, it).of(kinds));
                let qualified = |it: &Symbol| Completion {
                    text: format!("{}.{}", spell_name(it.declaration()), spell_name(&it.name)),
                    ..self.name(it)
                };
                let has_any =
                    |it: Item<'a>| it.kind(db) == owners && members(db, it).of(kinds).next().is_some();
                found.map(|it| qualified(&it.symbol)).chain(self.ways_to(has_any)).collect()
            }
            Wanted::Argument(call, values) => {
                let parameter = self.callable(&call).and_then(|it| self.snapshot.meant(it, &call));
                let groups = match parameter.map(|it| it.kind(db)) {
                    Some(Kind::Message) => vec![Wanted::Names(context::EVENTS)],
                    Some(Kind::Const) => vec![Wanted::Expected, Wanted::Names(&[Kind::Index, Kind::Const])],
                    _ => values,
                };
                groups.into_iter().flat_map(|it| self.list(it)).collect()
            }
            _ if self.within.is_some() => Vec::new(),
            Wanted::Declarations(is_inside) => (DECLARATION_KEYWORDS.into_iter())
                .filter(|it| !is_inside || !ONLY_AT_THE_TOP.contains(it))
                .map(|it| explained(it.into(), glossary::keyword(it)))
                .collect(),
            Wanted::Keywords(words) => {
                words.iter().map(|&it| explained(it.into(), glossary::keyword(it))).collect()
            }
            Wanted::Fields(names) => {
                names.iter().map(|it| explained(format!("{it}: "), glossary::field(it))).collect()
            }
            Wanted::Severities => SEVERITIES.iter().map(|(name, _)| value((*name).into())).collect(),
            Wanted::MembersOf(last, kinds) => {
                let is_named = |it: &&Symbol| *it.name == *name(last.text());
                if tokens::path(&last).len() == 1 && self.visible(&[Kind::Timer]).iter().any(is_named) {
                    return self.list(Wanted::BuiltIns(Habitat::Timer));
                }
                let found = self.reach(&last, OWNERS).into_iter().flat_map(|it| members(db, it).of(kinds));
                found.map(|it| self.name(&it.symbol)).collect()
            }
            Wanted::Within(last, groups) => {
                let Some(part) = self.reach(&last, OWNERS) else { return Vec::new() };
                let site = Site { within: Some(part), ..*self };
                groups.into_iter().flat_map(|it| site.list(it)).collect()
            }
            Wanted::Components => {
                let own = self.at.and_then(|(item, _)| item.variant(db)).map(|it| it.component(db));
                let others = self.declarations(&[Kind::Component]).into_iter().filter(|&it| Some(it) != own);
                others.map(|it| self.component(it)).collect()
            }
            Wanted::Labels(call) => {
                let has_colon = self.word.parent().and_then(|it| it.parent()).is_some_and(|it| it.has(":"));
                let unnamed =
                    self.callable(&call).into_iter().flat_map(|it| self.snapshot.unnamed(it, &call));
                let label = |it: Item<'a>| {
                    let name = self.name(it.symbol(db));
                    Completion { text: name.text + if has_colon { "" } else { ": " }, ..name }
                };
                unnamed.map(label).collect()
            }
            Wanted::Expected => match self.expected() {
                Some(Ty::Enum(ty)) => {
                    let path = self.path_to(ty);
                    ty.values.iter().map(|it| value(format!("{path}.{}", spell_name(it)))).collect()
                }
                Some(Ty::Bool) => self.list(Wanted::Keywords(&["true", "false"])),
                _ => Vec::new(),
            },
            Wanted::BuiltIns(habitat) => (FUNCTIONS.iter().filter(|it| it.habitat == habitat))
                .map(|it| Completion {
                    arguments: Some(it.params.iter().map(|it| it.trim_end_matches('.').to_owned()).collect()),
                    detail: Some(format!("({})", it.params.join(", "))),
                    docs: Some(it.meaning),
                    ..Completion::new(it.name, Category::Name(Kind::Function))
                })
                .collect(),
            Wanted::Parameter(call) => {
                self.parameter(&call).map(|(it, _)| self.name(it)).into_iter().collect()
            }
        }
    }

    /// What can be named here, of some kinds.
    fn visible(&self, kinds: &[Kind]) -> Vec<&'a Symbol> {
        let db = &self.snapshot.db;
        let mut symbols = match (self.within, self.at) {
            (Some(part), _) => self.reachable(part).map(|it| it.symbol(db)).collect(),
            (None, Some((item, offset))) => visible_symbols(db, item, offset),
            (None, None) => Vec::new(),
        };
        symbols.retain(|it| kinds.contains(&it.kind) && !it.name.is_empty());
        symbols
    }

    /// The same as items, for kinds that are no members.
    fn declarations(&self, kinds: &[Kind]) -> Vec<Item<'a>> {
        self.visible(kinds).into_iter().filter_map(|it| self.owner(it)).collect()
    }

    /// The declarations that can be named after an item and a dot. A component has only its enums without a part.
    fn reachable(&self, owner: Item<'a>) -> impl Iterator<Item = Item<'a>> + use<'a> {
        let db = &self.snapshot.db;
        let all = inside(db, owner).into_iter().flat_map(|it| contents(db, it)).copied();
        all.filter(move |it| owner.kind(db) == Kind::Part || it.kind(db) == Kind::Enum)
    }

    /// The parts and components through which a path can go on to a declaration that `fits`.
    fn ways_to(&self, fits: impl Fn(Item<'a>) -> bool) -> Vec<Completion> {
        let db = &self.snapshot.db;
        let leads_there = |&start: &Item<'a>| {
            // A component may contain itself while it is being written.
            let (mut seen, mut next) = (IndexSet::from([start]), 0);
            while let Some(&item) = seen.get_index(next) {
                seen.extend(self.reachable(item));
                next += 1;
            }
            seen.into_iter().skip(1).any(&fits)
        };
        let ways = self.declarations(&[Kind::Part, Kind::Component]).into_iter().filter(leads_there);
        ways.map(|it| self.name(it.symbol(db))).collect()
    }

    /// How an enum is named here.
    fn path_to(&self, ty: &EnumTy) -> String {
        let db = &self.snapshot.db;
        let declares = |it: &&Item<'a>| matches!(&interface(db, **it).ty, Ty::Enum(own) if **own == *ty);
        let symbol = items_of_kind(db, self.system, Kind::Enum).iter().find(declares).map(|it| it.symbol(db));
        match symbol
            .filter(|it| !self.visible(&[Kind::Enum]).contains(it))
            .and_then(|it| it.component.as_ref())
        {
            Some(component) => format!("{}.{}", spell_name(component), spell_name(&ty.name)),
            None => spell_name(&ty.name).into_owned(),
        }
    }

    fn reach(&self, last: &SyntaxToken, kinds: &[Kind]) -> Option<Item<'a>> {
        self.snapshot.reach(self.at?, last, kinds)
    }

    fn callable(&self, call: &tokens::OpenCall) -> Option<Item<'a>> {
        self.snapshot.callable(self.at?, call)
    }

    /// The declaration that is, or holds, a symbol.
    fn owner(&self, symbol: &Symbol) -> Option<Item<'a>> {
        declarers(&self.snapshot.db, self.system, symbol).next()
    }

    fn name(&self, symbol: &Symbol) -> Completion {
        let owner = self.owner(symbol);
        let ty = owner.and_then(|it| self.snapshot.sort_of(it, symbol));
        let title = || owner.filter(|_| symbol.owner.is_none())?.syntax(&self.snapshot.db).title();
        let detail = Some(ty.or_else(title).unwrap_or_else(|| symbol.kind.noun().into()));
        Completion { detail, ..Completion::new(spell_name(&symbol.name), Category::Name(symbol.kind)) }
    }

    fn call(&self, symbol: &Symbol, binds: bool) -> Completion {
        let owner = self.owner(symbol).filter(|_| symbol.owner.is_none());
        let params = owner.map_or(&[][..], |it| &interface(&self.snapshot.db, it).params);
        if params.is_empty() && (binds || symbol.kind != Kind::Function) {
            return self.name(symbol);
        }
        let names: Vec<_> = params.iter().map(|(it, _)| spell_name(&it.name).into_owned()).collect();
        let typed: Vec<_> = names.iter().zip(params).map(|(name, (_, ty))| format!("{name}: {ty}")).collect();
        let detail = Some(format!("{}({})", symbol.kind.noun(), typed.join(", ")));
        Completion { arguments: Some(names), detail, ..self.name(symbol) }
    }

    /// A component, with the arguments that a part must give it.
    fn component(&self, component: Item<'a>) -> Completion {
        let db = &self.snapshot.db;
        let needed = self.snapshot.parameters(component).filter(|it| it.syntax(db).clause("=").is_none());
        let names = Vec::from_iter(needed.map(|it| spell_name(it.name(db)).into_owned()));
        Completion { arguments: Some(names).filter(|it| !it.is_empty()), ..self.name(component.symbol(db)) }
    }

    fn parameter(&self, call: &tokens::OpenCall) -> Option<&'a (Symbol, Ty)> {
        interface(&self.snapshot.db, self.callable(call)?).params.get(call.argument)
    }

    /// The type of the parameter or index that this is the argument for, or of what it is compared with or assigned to.
    fn expected(&self) -> Option<&'a Ty> {
        let (db, (item, _)) = (&self.snapshot.db, self.at?);
        let previous = tokens::before(self.word)?;
        let parent = previous.parent()?;
        match previous.text() {
            "[" | "," if parent.kind() == K::Index => {
                const ARRAYS: &[Kind] = &[Kind::Part, Kind::Machine, Kind::Fault, Kind::Signal, Kind::Tree];
                let array = self.reach(&parent.first_child()?.last_token()?, ARRAYS)?;
                let earlier = parent.children().skip(1).take_while(|it| it.index() < previous.index());
                domain(db, array).0.get(earlier.count())
            }
            ":" if parent.kind() == K::Argument => {
                let call = tokens::open_call(&previous)?;
                Some(&interface(db, self.snapshot.meant(self.callable(&call)?, &call)?).ty)
            }
            "(" | "," => self.parameter(&tokens::open_call(&previous)?).map(|(_, ty)| ty),
            "=" | "==" | "!=" => {
                let left = tokens::before(&previous)?;
                let end = left.text_range().end().checked_sub(item.offset(db))?;
                let facts = check(db, item);
                let named = facts.names.iter().find(|it| it.range.end() == end).and_then(|it| {
                    let owner = self.owner(&it.symbol)?;
                    let is_enum = it.symbol.kind == Kind::Enum;
                    if is_enum {
                        Some(&interface(db, owner).ty)
                    } else {
                        self.snapshot.type_of(owner, &it.symbol)
                    }
                });
                named.or_else(|| facts.types.iter().find(|(range, _)| range.end() == end).map(|(_, ty)| ty))
            }
            _ => None,
        }
    }
}
