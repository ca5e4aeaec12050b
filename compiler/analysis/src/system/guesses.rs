//! Searches the whole system for what a mistaken name was meant to be.
//!
//! An item's check leaves this to the system. Otherwise an item with one misspelling would depend on every name
//! there is, and a file full of them would take quadratic time.

use faultweave_diagnostics::wording::near_miss;
use faultweave_diagnostics::{Diagnostic, Edit, Fix};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::literal::spell_name;
use faultweave_syntax::{SyntaxKind, TextRange};
use rustc_hash::FxHashSet;

use super::Checked;
use crate::facts::{Finding, Guess, Place};
use crate::{Item, Kind, Symbol, check, files, items_of_kind, lookup, members};

/// How many findings get a search.
const MAX_GUESSES: usize = 50;

impl<'db> Checked<'db> {
    /// Drops complaints about names that a missing file, or text that the parser skipped, may declare.
    pub(super) fn drop_names_that_may_be_lost(&mut self) {
        let files = files(self.db, self.system);
        let lacks_file = files.iter().any(|file| file.unreadable(self.db).is_some());
        let mut skipped = FxHashSet::default();
        for parse in files.iter().map(|file| file.parse(self.db)).filter(|it| !it.errors().is_empty()) {
            let mut damage = parse.damaged().peekable();
            for node in parse.syntax().children() {
                while damage.next_if(|it| it.end() <= node.text_range().start()).is_some() {}
                if damage.peek().is_some_and(|it| it.contains(node.text_range().start())) {
                    let tokens = node.descendants().filter_map(ast::Error::cast).flat_map(|it| it.tokens());
                    skipped.extend(tokens.map(|it| faultweave_syntax::literal::name(it.text()).to_owned()));
                }
            }
        }
        self.findings.retain(|(_, finding)| match &finding.guess {
            Some(Guess::Name { written, kinds, nearby }) => {
                !skipped.contains(&**written) && (!lacks_file || kinds.is_empty() || nearby.is_some())
            }
            _ => true,
        });
        if skipped.contains("tick")
            || lacks_file
            || skipped.iter().any(|it| near_miss(it, ["tick"]).is_some())
        {
            self.findings.retain(|(_, it)| it.diagnostic.code != faultweave_diagnostics::Code::NoTick);
        }
    }

    /// Adds suggestions and fixes.
    pub(super) fn guess(&self, findings: &mut [(Item<'db>, Finding)]) {
        for (item, Finding { diagnostic, guess, .. }) in
            findings.iter_mut().filter(|(_, it)| it.guess.is_some()).take(MAX_GUESSES)
        {
            match guess.take() {
                Some(Guess::Name { written, kinds, nearby }) => {
                    self.suggest(diagnostic, *item, &written, kinds, nearby.as_deref());
                    self.offer_event(diagnostic, *item, kinds);
                }
                Some(Guess::Binding(name, place)) => {
                    let condition = self.binding(*item, &name).unwrap_or_else(|| "false".into());
                    diagnostic.fix(
                        format!("Bind it to `{condition}`"),
                        place.into(),
                        format!(" = {condition}"),
                    );
                }
                None => {}
            }
        }
    }

    /// The declarations of one kind that can be named bare in `item`.
    fn visible(&self, item: Item<'db>, kind: Kind) -> impl Iterator<Item = Item<'db>> {
        let db = self.db;
        let is_visible = move |it: &Item<'db>| it.variant(db).is_none_or(|own| Some(own) == item.variant(db));
        items_of_kind(db, self.system, kind).iter().copied().filter(is_visible)
    }

    fn names(&self, item: Item<'db>, kind: Kind) -> impl Iterator<Item = &'db str> {
        self.visible(item, kind).map(|it| &**it.name(self.db))
    }

    /// The members with this name of the enums, and of the trees and machines that are no arrays.
    fn members_named(&self, item: Item<'db>, name: &str) -> impl Iterator<Item = &'db Symbol> {
        let db = self.db;
        let owners =
            [Kind::Enum, Kind::Machine, Kind::Tree].into_iter().flat_map(move |it| self.visible(item, it));
        let owners = owners.filter(move |it| !it.syntax(db).is_array());
        owners.flat_map(move |it| members(db, it).named(name)).map(|it| &it.symbol)
    }

    fn suggest(
        &self,
        diagnostic: &mut Diagnostic<Place>,
        item: Item<'db>,
        written: &str,
        kinds: &[Kind],
        nearby: Option<&str>,
    ) {
        let Place::Here(place) = diagnostic.place else { return };
        let is_read = kinds.contains(&Kind::Const);
        let fits = |it: &&Symbol| match it.kind {
            Kind::Value | Kind::Var | Kind::State if is_read => true,
            kind => kinds.contains(&kind) && !matches!(kind, Kind::Var | Kind::Timer),
        };
        let qualified = self.members_named(item, written).filter(fits).map(|it| {
            let owner = spell_name(it.owner.as_deref().unwrap_or_default());
            format!(
                "{owner}{}{}",
                if it.kind == Kind::State && is_read { " is " } else { "." },
                spell_name(&it.name)
            )
        });
        let mut meant: Vec<_> = qualified.take(3).collect();
        let parts = kinds.iter().any(|it| matches!(it, Kind::Machine | Kind::Tree)).then_some(&Kind::Part);
        let candidates = nearby.into_iter().chain(
            kinds.iter().chain(parts).flat_map(|&kind| self.names(item, kind)).map(|it| -> &str { it }),
        );
        meant.extend(near_miss(written, candidates).map(|it| spell_name(it).into_owned()));
        if let Some(first) = meant.first() {
            diagnostic.help(format!("did you mean `{first}`?"));
        } else if let Some(help) = is_read.then(|| self.unbound_argument(item, place, written)).flatten() {
            diagnostic.help(help);
        } else if diagnostic.help.is_none()
            && kinds.iter().any(|it| !matches!(it, Kind::Var | Kind::Timer | Kind::State | Kind::Label))
        {
            diagnostic.help("declare it, or `import` the file that does");
        }
        let fix = |text: String| Fix {
            title: format!("Change to `{text}`"),
            edits: vec![Edit { place: place.into(), text }],
        };
        diagnostic.fixes.splice(0..0, meant.into_iter().map(fix));
    }

    /// Advice for one who uses a parameter's name without binding it in the trigger.
    fn unbound_argument(&self, item: Item<'db>, place: TextRange, written: &str) -> Option<String> {
        let transition =
            item.syntax(self.db).covering_element(place).ancestors().find_map(ast::Transition::cast)?;
        let name = transition.child::<ast::Trigger>()?.child::<ast::NameRef>()?;
        let params = members(self.db, lookup(self.db, item, name.text()).next()?);
        params.get(written, &[Kind::Param])?;
        let names: Vec<_> = params.all().iter().map(|it| &*it.symbol.name).collect();
        Some(format!(
            "a trigger names the arguments that it uses: `on {}({})`",
            name.text(),
            names.join(", ")
        ))
    }

    /// Offers to declare the input, output or message that an `on` or `send` names.
    fn offer_event(&self, diagnostic: &mut Diagnostic<Place>, item: Item<'db>, kinds: &[Kind]) {
        let Place::Here(place) = diagnostic.place else { return };
        let user = item
            .syntax(self.db)
            .covering_element(place)
            .ancestors()
            .find(|it| it.kind() != SyntaxKind::NameRef);
        let Some((name, user)) = user.and_then(|it| Some((it.child::<ast::NameRef>()?, it))) else { return };
        if !matches!(user.kind(), SyntaxKind::Trigger | SyntaxKind::Send) {
            return;
        }
        let types = &check(self.db, item).types;
        let type_of = |argument: ast::Expr| match types.iter().rfind(|(range, _)| *range == argument.range())
        {
            Some((_, ty)) if *ty == crate::Ty::INT => "0..255".into(),
            Some((_, ty)) if !ty.is_error() => ty.to_string(),
            _ => "bool".into(),
        };
        let bound = user.params().map(|it| format!("{}: bool", it.syntax()));
        let given = user.arguments().zip(1..).map(|(it, number)| format!("value{number}: {}", type_of(it)));
        let params = bound.chain(given).collect::<Vec<_>>().join(", ");
        let params = if params.is_empty() { params } else { format!("({params})") };
        for &kind in kinds.iter().filter(|&&it| it != Kind::Timer) {
            let (keyword, name) = (kind.noun(), name.syntax());
            diagnostic.fix(
                format!("Create the {keyword} `{name}`"),
                Place::Room(kind),
                format!("{keyword} {name}{params}\n"),
            );
        }
    }

    /// A condition that a tree's event of this name probably stands for.
    fn binding(&self, item: Item<'db>, name: &str) -> Option<String> {
        let similar = |kind| {
            self.names(item, kind)
                .find(|it| *it == name)
                .or_else(|| near_miss(name, self.names(item, kind)))
                .map(spell_name)
        };
        let signal = || self.members_named(item, name).find(|it| matches!(it.kind, Kind::Signal | Kind::Var));
        similar(Kind::Fault)
            .map(|fault| format!("active({fault})"))
            .or_else(|| similar(Kind::Signal).map(Into::into))
            .or_else(|| {
                signal().map(|it| {
                    format!("{}.{}", spell_name(it.owner.as_deref().unwrap_or_default()), spell_name(name))
                })
            })
    }
}
