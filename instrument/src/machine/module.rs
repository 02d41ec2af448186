//! What the rewriter can tell the planning of steps, and the attribute cannot.

use statecov_analysis::function::functions;
use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::resolver::Definition;
use statecov_analysis::{rooted, syntax};

use super::probes::Definitions;

/// Looks types and macros up as one module sees them.
pub(crate) struct InModule<'a>(pub &'a Crate<'a>, pub &'a [String]);

impl Definitions for InModule<'_> {
    fn item(&self, of: &syn::Type) -> Option<&Located<'_>> {
        self.0.resolver.item_or_alias(self.1, of)
    }

    fn path_to(&self, item: &Definition) -> String {
        rooted::path_from(&self.0.resolver, self.0.items, self.1, item)
    }

    fn defined_name(&self, path: &syn::Path) -> String {
        rooted::defined_name(&self.0.resolver, self.1, path)
    }

    fn is_one_of(&self, of: &syn::Type, types: &[Definition]) -> Option<bool> {
        let resolver = &self.0.resolver;
        match resolver.item_of(self.1, of) {
            Some(own) => Some(types.contains(&own.path()?)),
            None => resolver.is_of_other_crate(self.1, of).then_some(false),
        }
    }

    fn path_of(&self, of: &syn::Type) -> Option<Definition> {
        self.0.resolver.item_of(self.1, of)?.path()
    }

    fn can_see(&self, of: &syn::Type, field: &syn::Field) -> bool {
        syntax::is_seen_everywhere(field)
            || self
                .0
                .resolver
                .item_of(self.1, of)
                .is_some_and(|it| self.1.starts_with(&it.module))
    }

    fn is_async(&self, method: &syn::Ident) -> bool {
        let all = self.0.items.iter().flat_map(|it| functions(&it.item));
        let mut named = all.filter(|it| it.signature.ident == *method).peekable();
        named.peek().is_some() && named.all(|it| it.signature.asyncness.is_some())
    }

    fn expands_to(&self, call: &syn::Macro, words: &[&str]) -> bool {
        self.0.macros.expands_to(call, words)
    }
}
