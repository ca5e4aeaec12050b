//! The parameters of the call that is being typed.

use faultweave_analysis::{File, Item, Kind, contents, inside, interface};
use faultweave_syntax::TextSize;
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::literal::spell_name;

use crate::glossary::{self, Habitat};
use crate::tokens::OpenCall;
use crate::{Snapshot, tokens};

/// A function, event, gate or component with its parameters.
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
        let call = tokens::open_call(&tokens::ending_at(&self.syntax(file), offset)?)?;
        let (callee, argument) = (&call.callee, call.argument);
        let is_method = tokens::before(callee).is_some_and(|it| it.text() == ".");
        let declared =
            self.items_at(file, callee.text_range().start()).find_map(|at| self.callable(at, &call));
        let (params, active, docs) = if call.labels.is_some() {
            let component = declared?;
            let all = Vec::from_iter(self.parameters(component));
            let meant = self.meant(component, &call);
            let active = all.iter().position(|&it| Some(it) == meant).unwrap_or(all.len());
            let docs = meant.and_then(|it| self.docs(it)).or_else(|| self.docs(component));
            (all.iter().map(|it| tokens::header(&it.syntax(&self.db))).collect(), active, docs)
        } else if let Some(item) = declared {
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

    /// The declaration that a call at a place in an item is to. An event may share its name with a built-in function.
    pub(crate) fn callable<'a>(&'a self, at: (Item<'a>, TextSize), call: &OpenCall) -> Option<Item<'a>> {
        let kinds: &[_] = match tokens::path_follows(&call.callee, &["send", "on", "corrupt"]) {
            true => &[Kind::Input, Kind::Output, Kind::Message],
            false if call.labels.is_some() => &[Kind::Component],
            false => &[Kind::Function],
        };
        self.reach(at, &call.callee, kinds)
    }

    /// The parameters of a component.
    pub(crate) fn parameters<'a>(&'a self, component: Item<'a>) -> impl Iterator<Item = Item<'a>> {
        let db = &self.db;
        inside(db, component)
            .into_iter()
            .flat_map(|it| contents(db, it))
            .copied()
            .filter(|it| it.is_parameter(db))
    }

    /// The parameters of a component that none of a part's other arguments names.
    pub(crate) fn unnamed<'a>(&'a self, component: Item<'a>, call: &OpenCall) -> Vec<Item<'a>> {
        let others = call.labels.iter().flatten().enumerate().filter(|&(at, _)| at != call.argument);
        let named = Vec::from_iter(others.filter_map(|(_, label)| Some(label.as_ref()?.text())));
        self.parameters(component).filter(|it| !named.contains(&&**it.name(&self.db))).collect()
    }

    /// The parameter that a part's argument names, or else the first that is left for it.
    pub(crate) fn meant<'a>(&'a self, component: Item<'a>, call: &OpenCall) -> Option<Item<'a>> {
        match call.labels.as_ref()?.get(call.argument) {
            Some(Some(label)) => self.parameters(component).find(|it| **it.name(&self.db) == *label.text()),
            _ => self.unnamed(component, call).first().copied(),
        }
    }

    fn docs(&self, item: Item<'_>) -> Option<String> {
        let place = self.place(item, item.syntax(&self.db).name()?.range());
        tokens::declaring(&self.syntax(place.file), place.range)?.docs()
    }
}
