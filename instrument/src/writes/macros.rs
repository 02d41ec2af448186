//! Writes in the rules of a `macro_rules!`, and in the code that a macro is given.

use quote::ToTokens;
use statecov_analysis::guess::Guess;
use std::rc::Rc;

use statecov_analysis::macro_call::{self, Matches};
use statecov_analysis::macros::{Code, Template, is_block_like, rules};
use statecov_analysis::{place, syntax};
use syn::visit::Visit;
use syn::{Expr, Macro};

use super::claim::{Form, Usage};
use super::walker::{Context, Walker, between, see};
use crate::cover::keep_assertion_message;
use crate::edit::{Layer, Purpose};
use crate::names::{RUNTIME, RUNTIME_IN_MACRO, WRITE};

impl Walker<'_> {
    pub(super) fn definition(&mut self, item: &syn::ItemMacro) {
        let is_exported = item
            .attrs
            .iter()
            .any(|it| syntax::has_word(&it.meta, &["macro_export"]));
        if is_exported && (self.request.is_spared)(&self.source.text, &syntax::text(&item.ident)) {
            return;
        }
        for rule in rules(item.mac.tokens.clone()) {
            let (template, first) = (Rc::new(Template::of(&rule)), self.plan.wraps.len());
            let context = Context {
                function: "\"\"".to_owned(),
                is_in_macro: true,
                is_test: self.context.is_test
                    || self.context.is_in_test_item && !self.tests_have_machine,
                is_in_test_item: self.context.is_in_test_item,
                template: Some(template.clone()),
                is_exported: is_exported || self.context.is_exported,
                ..Context::default()
            };
            self.within(
                |it| *it = context,
                |walker| {
                    walker.in_frame(None, None, |walker| {
                        template.code.iter().for_each(|it| walker.code(it))
                    });
                },
            );
            self.fit(&template, first);
        }
    }

    /// Moves the wraps from this one on to where the rule has room for them, and lets them find the runtime.
    fn fit(&mut self, template: &Template, first: usize) {
        let (own, through_root) = (format!("{RUNTIME}::"), format!("{RUNTIME_IN_MACRO}::"));
        for wrap in &mut self.plan.wraps[first..] {
            let is_in_variable = template
                .blocks()
                .any(|it| it.start < wrap.range.start && wrap.range.end < it.end);
            match template.fit(wrap.range.clone()).filter(|_| !is_in_variable) {
                Some(range) => wrap.range = range,
                None => {
                    self.plan.groups[wrap.group.0].unusable =
                        Some("it would cut through a repetition")
                }
            }
            let second = wrap
                .second_try
                .iter_mut()
                .flat_map(|(before, after)| [before, after]);
            for text in [&mut wrap.before, &mut wrap.after]
                .into_iter()
                .chain(second)
            {
                // A rule inside a rule has been through this once.
                *text = text
                    .replace(&through_root, &own)
                    .replace(&own, &through_root);
            }
        }
    }

    /// Even a call among items may put code in a function. What a piece declares stays in scope for the next.
    fn code(&mut self, code: &Code) {
        let runs = !matches!(code, Code::Item(_) | Code::Constant(_));
        let outer = std::mem::replace(&mut self.context.runs, runs);
        match code {
            Code::Item(item) => self.item_in_macro(item),
            Code::Statements(statements) => self.statements(statements),
            Code::Statement(statement) => self.statements(std::slice::from_ref(statement)),
            Code::Value(value)
            | Code::Way(value)
            | Code::Guard(value)
            | Code::Head(value)
            | Code::Constant(value) => self.within(|_| (), |walker| walker.visit_expr(value)),
            Code::Unread(_) => {}
        }
        self.context.runs = outer;
    }

    /// A function in a macro may be a method of the impl around the call.
    fn item_in_macro(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(it) => self.function(&it.attrs, &it.sig, &it.block),
            _ => self.visit_item(item),
        }
    }

    /// Walks a call. `statement` is given if the call is one, and others can be put beside it.
    pub(super) fn macro_call(&mut self, call: &Macro, statement: Option<&syntax::Statement>) {
        let (name, macros) = (syntax::last_name(&call.path), self.krate.macros);
        if let Some(items) = macros.items_in(call) {
            return items.iter().for_each(|it| self.item_in_macro(it));
        }
        if let Some(Matches { value, guard, .. }) = Matches::of(call) {
            self.asked(&value);
            return [Some(&value), guard.as_ref().map(|it| &it.1)]
                .into_iter()
                .flatten()
                .for_each(|it| self.visit_expr(it));
        }
        let is_standard = macro_call::is_standard(call) && !macros.defines(call);
        if let Some(arguments) = macro_call::expressions(call).filter(|_| is_standard) {
            return self.standard_arguments(&name, &arguments);
        }
        let is_select = !macro_call::select_arms(call).is_empty();
        let may_be_quoted = !macros.never_quotes(call);
        let enter = |it: &mut Context| {
            (it.is_in_macro, it.may_be_quoted) = (
                it.is_in_macro || !is_select,
                it.may_be_quoted || may_be_quoted,
            )
        };
        let (mut before, mut after) = (String::new(), String::new());
        let groups = self.plan.groups.len();
        self.within(enter, |walker| {
            for code in macros.code_in(call) {
                match &code {
                    Code::Value(value)
                        if place::base(value).is_some()
                            && !macro_call::only_shows(call)
                            && walker.context.runs =>
                    {
                        walker.given_place(value, !macros.defines(call), [&mut before, &mut after]);
                        if !macros.defines(call) {
                            walker.given_instance(value, [&mut before, &mut after]);
                        }
                    }
                    Code::Value(value)
                        if walker.scope.variable(value).is_some()
                            && !macros.defines(call)
                            && !macro_call::only_shows(call) =>
                    {
                        walker.given_instance(value, [&mut before, &mut after]);
                    }
                    Code::Value(value) | Code::Statement(syn::Stmt::Expr(value, _))
                        if !is_block_like(value)
                            && macros.minds_parentheses(call, &syntax::range(value)) =>
                    {
                        walker.taken_apart(&code, value);
                    }
                    _ => walker.code(&code),
                }
            }
        });
        let at = syntax::ends_of(&call.path).0;
        let range = syntax::between((at, call.delimiter.span().close()));
        if let Some(start) = self.question.take_if(|_| !self.context.may_be_quoted)
            && !macro_call::waits(call)
        {
            self.ask_around(range.clone(), start, at);
        }
        if before.is_empty() {
            return;
        }
        let group = self.group(Purpose::Optional, at);
        let regions: Vec<u64> = self.plan.groups[groups..]
            .iter()
            .flat_map(|it| it.regions.clone())
            .collect();
        self.plan.groups[group.0].regions = regions;
        match statement {
            Some(it) => {
                let conditions = syntax::conditions(it.attributes);
                let (before, after) = (
                    format!("{conditions}{{ {before} }};"),
                    format!("; {conditions}{{ {after} }};"),
                );
                self.plan
                    .wrap(group, Layer::Write, it.range.clone(), before, after);
            }
            None => {
                self.wrap(
                    group,
                    range,
                    between(&format!("{{ {before} }}"), &format!("{{ {after} }}")),
                    None,
                );
            }
        }
    }

    /// Walks an expression whose tokens a macro looks at one by one. Only those inside its brackets can be added to.
    fn taken_apart(&mut self, code: &Code, value: &Expr) {
        let first = self.plan.wraps.len();
        self.within(|it| it.may_be_quoted = true, |walker| walker.code(code));
        let tokens: Vec<_> = value
            .to_token_stream()
            .into_iter()
            .map(|it| it.span().byte_range())
            .collect();
        for wrap in &self.plan.wraps[first..] {
            if !tokens
                .iter()
                .any(|it| it.start < wrap.range.start && wrap.range.end < it.end)
            {
                self.plan.groups[wrap.group.0].unusable = Some("a macro takes it apart");
            }
        }
    }

    /// Claims the instances that a macro is given, where it expands to a place that may be their state.
    pub(super) fn macro_place(&mut self, call: &Macro) {
        let arguments = macro_call::expressions(call).unwrap_or_default();
        let at = syntax::ends_of(&call.path).0;
        let mut leads = self
            .leads
            .all
            .iter()
            .filter(|it| self.krate.macros.expands_to(call, &[it.field()]))
            .peekable();
        if leads.peek().is_none() || self.context.is_test {
            return;
        }
        let mut is_claimed = false;
        for lead in leads.collect::<Vec<_>>() {
            let is_instance =
                |it: &&Expr| lead.is_of(self.scope.of(it).as_ref()) && self.is_simple(it);
            for instance in arguments.iter().filter(is_instance).collect::<Vec<_>>() {
                let claim = self.claim_instance(lead, instance);
                let group = self.group(Purpose::Loan, at);
                let range = syntax::between((at, call.delimiter.span().close()));
                self.plan.wrap(
                    group,
                    Layer::Claim,
                    range,
                    format!("(*{WRITE}::then({claim}, &mut"),
                    "))",
                );
                is_claimed = true;
            }
        }
        let is_of_other = arguments
            .iter()
            .any(|it| matches!(self.scope.of(it), Some(Guess::Own(_))));
        if !is_claimed
            && !is_of_other
            && self.context.steps.is_empty()
            && self.context.template.is_none()
        {
            let group = self.group(Purpose::Loan, at);
            self.plan.groups[group.0].unusable =
                Some("a macro spells the field, and it is not clear whose");
        }
    }

    /// Walks a place that a macro is given, and may do anything with. Adds to the statements around the call.
    fn given_place(&mut self, place: &Expr, is_foreign: bool, [before, after]: [&mut String; 2]) {
        for reach in self.place(place, Usage::Changed) {
            let is_in_scope = self.scope.variable(place::start(place)).is_some();
            if !self.is_simple(reach.subject()) || !is_in_scope {
                self.claim(
                    &reach,
                    "Loan",
                    [Form::Shared, Form::Mutable, Form::Mutable],
                    syntax::range(place),
                );
                continue;
            }
            if !self.is_held(&reach) {
                self.claim_group(&reach, Purpose::Optional);
                *before += &self.claim_statement(&reach, "Loan");
            }
            if is_foreign
                && !self.context.is_test
                && !reach.needs_instance()
                && !reach.lead.is_fragile
            {
                let (site, value) = (
                    self.site(syntax::first(place), &[]),
                    format!("&{}", syntax::text(reach.subject())),
                );
                *before += &format!("{};", see("Lending", &site, &value));
                *after += &format!("{};", see("Sampled", &site, &value));
            }
        }
    }

    /// Compares an instance before and after another crate's macro, in which rustc lists no use of a field.
    fn given_instance(&mut self, place: &Expr, [before, after]: [&mut String; 2]) {
        let context = &self.context;
        let is_in_scope = self.scope.variable(place::start(place)).is_some();
        if context.is_test
            || !context.runs
            || context.is_constant
            || !is_in_scope
            || !self.is_simple(place)
            || self.is_being_built(place)
        {
            return;
        }
        let of = self.scope.of(place);
        let (site, value) = (
            self.site(syntax::first(place), &["PARTIAL"]),
            self.peeled(place),
        );
        let leads = self.leads.all.iter();
        for lead in leads.filter(|it| !it.is_fragile && it.is_of(of.as_ref())) {
            *before += &self.claim_instance(lead, place);
            *before += &format!("{};", see("Lending", &site, &value));
            *after += &format!("{};", see("Sampled", &site, &value));
        }
    }

    fn standard_arguments(&mut self, name: &str, arguments: &[Expr]) {
        if name.ends_with("assert_eq") || name.ends_with("assert_ne") {
            arguments.iter().take(2).for_each(|it| self.asked(it));
        }
        let ([condition], true) = (arguments, name.ends_with("assert")) else {
            // `name = value` names an argument of a format.
            let values = arguments.iter().map(|it| match it {
                Expr::Assign(it) if matches!(*it.left, Expr::Path(_)) => &*it.right,
                other => other,
            });
            return values.for_each(|it| self.visit_expr(it));
        };
        let (wraps, is_sparing) = (
            self.plan.wraps.len(),
            self.context.template.is_some() || self.context.is_test,
        );
        self.within(
            |it| it.may_be_quoted |= is_sparing,
            |walker| walker.visit_expr(condition),
        );
        self.question.take_if(|_| !self.context.may_be_quoted);
        if self.plan.wraps.len() == wraps {
            return;
        }
        if self.context.template.is_some() {
            let group = self.group(Purpose::Foundation, syntax::first(condition));
            let message = format!(
                ", \"{{}}\", concat!(\"assertion failed: \", stringify!({}))",
                statecov_analysis::lex::one_line(&self.source.text[syntax::range(condition)])
            );
            self.plan
                .wrap(group, Layer::Body, syntax::range(condition), "", message);
        } else {
            keep_assertion_message(
                condition,
                &self.source.text,
                self.krate.build.edition,
                self.plan,
            );
        }
    }
}
