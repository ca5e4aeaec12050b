//! The parameters of the call that is being typed.

use faultweave_analysis::{File, Item, Kind, System, interface, lookup_in};
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::literal::{name, spell_name};
use faultweave_syntax::{SyntaxToken, TextSize};

use crate::glossary::{self, Habitat};
use crate::{Snapshot, tokens};

/// A function, event or gate with its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// What is called.
    pub name: String,
    /// Each parameter, with its type if it has one.
    pub params: Vec<String>,
    /// The parameter at the cursor.
    pub active: usize,
    /// What it does.
    pub docs: Option<String>,
}

impl Snapshot {
    /// The innermost call around an offset.
    pub fn signature(&self, file: File, offset: TextSize) -> Option<Signature> {
        let tokens::OpenCall { callee, argument } =
            tokens::open_call(&tokens::ending_at(&self.syntax(file), offset)?)?;
        let is_method = tokens::before(&callee).is_some_and(|it| it.text() == ".");
        let declared = self.systems_of(file).find_map(|it| self.callable(it, &callee)).filter(|_| !is_method);
        let (params, active, docs) = if let Some(item) = declared {
            let params = interface(&self.db, item).params.iter();
            let params = params.map(|(it, ty)| format!("{}: {ty}", spell_name(&it.name)));
            (params.collect(), argument, self.docs(item))
        } else {
            let it =
                glossary::function(callee.text()).filter(|it| (it.habitat == Habitat::Timer) == is_method)?;
            let repeats = it.params.last().is_some_and(|it| it.ends_with(".."));
            let active = if repeats { argument.min(it.params.len() - 1) } else { argument };
            (it.params.iter().map(|&it| it.to_owned()).collect(), active, Some(it.meaning.to_owned()))
        };
        Some(Signature { name: callee.text().to_owned(), params, active, docs })
    }

    /// The declaration that `callee` calls. An event may share its name with a built-in function.
    pub(crate) fn callable(&self, system: System, callee: &SyntaxToken) -> Option<Item<'_>> {
        let names_event =
            tokens::before(callee).is_some_and(|it| matches!(it.text(), "send" | "on" | "corrupt"));
        let kinds: &[_] =
            if names_event { &[Kind::Input, Kind::Output, Kind::Message] } else { &[Kind::Function] };
        lookup_in(&self.db, system, None, name(callee.text()))
            .iter()
            .copied()
            .find(|it| kinds.contains(&it.kind(&self.db)))
    }

    fn docs(&self, item: Item<'_>) -> Option<String> {
        let place = self.place(item, item.syntax(&self.db).name()?.range());
        tokens::declaring(&self.syntax(place.file), place.range)?.docs()
    }
}
