//! The rules of a `macro_rules!`. All its expansions count at the definition.

use std::rc::Rc;

use statecov_analysis::macros::{Template, rules};
use statecov_analysis::syntax;

use super::walker::{Definition, Walker, marker};
use crate::edit::{Layer, Purpose};
use crate::map::GapKind;

fn last_token(item: &syn::ItemMacro) -> proc_macro2::Span {
    item.semi_token
        .map_or(item.mac.delimiter.span().close(), |it| it.span)
}

impl Walker<'_> {
    /// Walks a call that may be given definitions.
    pub(super) fn call_item(&mut self, item: &syn::ItemMacro) {
        if self.full_call.is_some() || !self.macros.counts_items(&item.mac) {
            return self.items_call(&item.mac);
        }
        self.full_call = Some((last_token(item), syntax::conditions(&item.attrs)));
        self.items_call(&item.mac);
        self.full_call = None;
    }

    pub(super) fn definition(&mut self, item: &syn::ItemMacro, name: &syn::Ident) {
        let name = syntax::text(name);
        let end = last_token(item);
        let is_exported = item
            .attrs
            .iter()
            .any(|it| syntax::has_word(&it.meta, &["macro_export"]));
        if let Some(outer) = &mut self.definition {
            outer.is_exported |= is_exported;
            return self.rules(item, &name);
        }
        self.definition = Some(Definition {
            is_exported,
            conditions: String::new(),
            regions: Vec::new(),
        });
        // The code of a rule belongs to no function around the definition.
        let outer_function = self.function.take();
        let slots = self.slots;
        self.in_block(syntax::between((item.mac.bang_token.span, end)), |walker| {
            walker.in_region(&syntax::conditions(&item.attrs), |walker| {
                walker.rules(item, &name)
            });
        });
        self.function = outer_function;

        let regions = self
            .definition
            .take()
            .map(|it| it.regions)
            .unwrap_or_default();
        if self.slots > slots {
            let group = self.group(Purpose::Foundation, end);
            let (home, outer) = self.full_call.clone().unwrap_or((end, String::new()));
            let mut markers = String::new();
            for (region, conditions) in regions {
                self.plan.groups[group.0].regions.push(region.0);
                markers += &format!("{outer}{conditions}const _: () = {{ {} }};", marker(region));
            }
            self.plan
                .wrap(group, Layer::Call, home.byte_range(), "", markers);
            // As a piece, they can be given up if another macro has no room for them.
            self.plan
                .wrap(group, Layer::Piece, home.byte_range(), "", "");
        }
    }

    fn rules(&mut self, item: &syn::ItemMacro, name: &str) {
        self.names.push(format!("{name}!"));
        for rule in rules(item.mac.tokens.clone()) {
            let template = Rc::new(Template::of(&rule));
            let (first_group, first_wrap) = (self.plan.groups.len(), self.plan.wraps.len());
            let outer = self.template.replace(template.clone());
            for code in &template.code {
                self.piece(code, GapKind::MacroBody(name.to_owned()));
            }
            self.template = outer;
            if self.definition.as_ref().is_some_and(|it| it.is_exported) && (self.is_spared)(name) {
                self.give_up(first_group, "they do not compile in another crate");
            } else if !self.fit(&template, first_wrap) {
                self.give_up(first_group, "one would cut through a repetition");
            }
        }
        self.names.pop();
    }

    /// Moves the wraps from this one on to where the source has room for them. False if one has none.
    fn fit(&mut self, template: &Template, first: usize) -> bool {
        let mut all_fit = true;
        for wrap in &mut self.plan.wraps[first..] {
            match template.fit(wrap.range.clone()) {
                Some(range) => wrap.range = range,
                None => all_fit &= wrap.before.is_empty() && wrap.after.is_empty(),
            }
        }
        // A variable that stands for a block gets braces of its own. The first takes the place of its `$`.
        for block in template.blocks() {
            let (as_read, name) = (block.start + 1..block.end - 1, block.start + 1..block.end);
            let mut line = None;
            for wrap in self.plan.wraps[first..]
                .iter_mut()
                .filter(|it| it.range == as_read)
            {
                wrap.range = name.clone();
                line = Some(self.plan.groups[wrap.group.0].line);
            }
            let Some(line) = line else { continue };
            let group = self.plan.group(Purpose::Foundation, line as usize);
            self.plan.replace(group, block.start..name.start, "{");
            self.plan.wrap(group, Layer::Step, name.clone(), "", "}");
            self.plan.replace(group, name, &self.source[block.clone()]);
        }
        all_fit
    }
}
