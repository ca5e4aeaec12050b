//! What a name means where it stands.
//!
//! Fault trees and their components are scopes. A name is first looked for from the scope that it stands in, then
//! among the public names, then as a path from the top: `Tree.Component.event`.

use rustc_hash::FxHashMap;

use super::files::Element;
use crate::Error;

/// A fault tree, a component, or the model itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope(usize);

/// All scopes.
pub(super) struct Scopes<'a> {
    /// The start of the full name of what each holds: `Tree.Component.`
    prefixes: Vec<String>,
    inner: FxHashMap<(Scope, &'a str), Scope>,
}

impl<'a> Scopes<'a> {
    pub const MODEL: Scope = Scope(0);

    pub fn new() -> Self {
        Scopes { prefixes: vec![String::new()], inner: FxHashMap::default() }
    }

    /// The scope of this name in `outer`.
    pub fn enter(&mut self, outer: Scope, name: &'a str) -> Scope {
        *self.inner.entry((outer, name)).or_insert_with(|| {
            self.prefixes.push(format!("{}{name}.", self.prefixes[outer.0]));
            Scope(self.prefixes.len() - 1)
        })
    }

    pub fn full_name(&self, scope: Scope, name: &str) -> String {
        format!("{}{name}", self.prefixes[scope.0])
    }

    /// The scope that all but the last part of `path` lead to, and that last part.
    fn follow(&self, from: Scope, path: &'a str) -> Option<(Scope, &'a str)> {
        let Some((scopes, name)) = path.rsplit_once('.') else { return Some((from, path)) };
        Some((scopes.split('.').try_fold(from, |scope, step| self.inner.get(&(scope, step)).copied())?, name))
    }
}

/// The names of one kind of thing.
pub(super) struct Table<'a, T> {
    scoped: FxHashMap<(Scope, &'a str), T>,
    public: FxHashMap<&'a str, T>,
}

impl<'a, T: Copy> Table<'a, T> {
    pub fn new() -> Self {
        Table { scoped: FxHashMap::default(), public: FxHashMap::default() }
    }

    pub fn declare(
        &mut self,
        element: Element<'a>,
        scope: Scope,
        is_public: bool,
        meaning: T,
    ) -> Result<(), Error> {
        let name = element.need("name")?;
        if self.scoped.insert((scope, name), meaning).is_some()
            || is_public && self.public.insert(name, meaning).is_some()
        {
            return Err(element.error(format_args!("`{name}` is defined twice")));
        }
        Ok(())
    }

    /// The first meaning of `path` in `scope` that `fits`.
    pub fn find(
        &self,
        scopes: &Scopes<'a>,
        scope: Scope,
        path: &'a str,
        fits: impl Fn(T) -> bool,
    ) -> Option<T> {
        let from = |start| self.scoped.get(&scopes.follow(start, path)?).copied().filter(|&it| fits(it));
        from(scope)
            .or_else(|| self.public.get(path).copied().filter(|&it| fits(it)))
            .or_else(|| from(Scopes::MODEL))
    }
}
