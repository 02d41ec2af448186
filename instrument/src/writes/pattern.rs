//! Patterns, which can borrow a field without a `&`, and literals, which give a field its first value.

use statecov_analysis::syntax;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Pat};

use super::claim::{Form, Usage};
use super::lead::{Lead, Subject, UseShape};
use super::walker::Walker;
use crate::cover::marker;
use crate::edit::Purpose;
use crate::names::WRITE;
use crate::spot::Spot;

/// A field that a pattern names.
struct Named<'p> {
    /// The struct's path.
    path: Vec<String>,
    name: String,
    /// Where rustc points.
    at: proc_macro2::Span,
    pattern: &'p Pat,
}

#[derive(Default)]
struct Fields<'p>(Vec<Named<'p>>);

impl<'p> Visit<'p> for Fields<'p> {
    fn visit_pat_struct(&mut self, it: &'p syn::PatStruct) {
        for field in &it.fields {
            let at = if field.colon_token.is_some() {
                syntax::ends_of(&field.member)
            } else {
                syntax::ends_of(&field.pat)
            };
            self.0.push(Named {
                path: syntax::segments(&it.path),
                name: syntax::text(&field.member),
                at: at.0,
                pattern: &field.pat,
            });
        }
        visit::visit_pat_struct(self, it);
    }

    fn visit_pat_tuple_struct(&mut self, it: &'p syn::PatTupleStruct) {
        for (index, pattern) in it
            .elems
            .iter()
            .take_while(|it| !matches!(it, Pat::Rest(_)))
            .enumerate()
        {
            self.0.push(Named {
                path: syntax::segments(&it.path),
                name: index.to_string(),
                at: syntax::ends_of(pattern).0,
                pattern,
            });
        }
        visit::visit_pat_tuple_struct(self, it);
    }

    fn visit_expr(&mut self, _: &Expr) {}
}

/// The variable in a field's pattern from which the state can be read, and how many fields after the lead's it is.
fn bound_on_the_way(lead: &Lead, pattern: &Pat, depth: usize) -> Option<(String, usize)> {
    match pattern {
        Pat::Ident(it) if !syntax::bound_names(pattern).is_empty() => {
            Some((syntax::text(&it.ident), depth))
        }
        // What an `Option` holds has the same name as it.
        Pat::TupleStruct(it)
            if syntax::last_name(&it.path) == "Some"
                && depth + 1 == lead.hops.len()
                && !lead.is_opaque =>
        {
            bound_on_the_way(lead, it.elems.first()?, depth)
        }
        Pat::Struct(it) if depth + 1 < lead.readers.len() => {
            let field = it
                .fields
                .iter()
                .find(|it| syntax::text(&it.member) == lead.hops[depth + 1].0)?;
            bound_on_the_way(lead, &field.pat, depth + 1)
        }
        _ => None,
    }
}

impl Walker<'_> {
    /// Claims each field that a pattern binds, through its variable, where that is a reference.
    pub(super) fn claim_bindings(&mut self, pattern: &Pat, spot: &Spot) {
        let mut fields = Fields::default();
        fields.visit_pat(pattern);
        for Named {
            path,
            name,
            at,
            pattern,
        } in fields.0
        {
            let matters = |lead: &Lead| {
                lead.subject == Subject::Field && !syntax::bound_names(pattern).is_empty()
            };
            let (of, start) = (self.scope.of_path(&path), at.byte_range().start);
            let (leads, region) = self.identify(
                &name,
                of,
                (UseShape::Named, start),
                &path.join("::"),
                &matters,
            );
            for (lead, _) in leads
                .into_iter()
                .filter(|(lead, is_checked)| {
                    (!is_checked || lead.is_listed)
                        && !self.context.is_constant
                        && self.context.runs
                })
                .collect::<Vec<_>>()
            {
                let Some((variable, depth)) = bound_on_the_way(lead, pattern, 0) else {
                    if lead.is_nested && !self.context.is_test {
                        self.visits.unclaimed.extend(syntax::bound_names(pattern));
                    }
                    continue;
                };
                let (used, read) = (
                    self.field_use(lead, "Loan", at, Some(depth), false),
                    &lead.readers[depth],
                );
                let claim = format!(
                    "{{ {} use {WRITE}::Copied as _; for __statecov_field in {WRITE}::Bound(&{variable}).field() \
                     {{ {WRITE}::claim({used}, {WRITE}::ANY, __statecov_field, {read}); }} }}",
                    marker(region)
                );
                let group = self.group(Purpose::Loan, at);
                self.plan.groups[group.0].regions.push(region.0);
                spot.clone().insert(self.plan, group, &claim);
                self.visits.aliases.push(variable);
            }
        }
    }

    /// Claims the fields that a struct's pattern takes apart further, from the value that it is matched against.
    fn claim_matched(&mut self, pattern: &Pat, value: &Expr) {
        let (Pat::Struct(it), false) = (pattern, self.context.is_test) else {
            return;
        };
        let place = syntax::borrowed(value).map_or(value, |it| it.0);
        let owner = self.scope.of_path(&syntax::segments(&it.path));
        for field in it
            .fields
            .iter()
            .filter(|it| !syntax::bound_names(&it.pat).is_empty())
        {
            let leads = self
                .by_field
                .get(syntax::text(&field.member).as_str())
                .into_iter()
                .flatten();
            for lead in leads.filter(|it| it.is_of(owner.as_ref())) {
                let is_bound =
                    matches!(*field.pat, Pat::Ident(_)) && lead.subject == Subject::Field;
                if is_bound || !self.is_simple(place) {
                    continue;
                }
                let at = syntax::first(value);
                let claim = self.claim_instance(lead, place);
                let group = self.group(Purpose::Optional, at);
                self.wrap(
                    group,
                    syntax::range(value),
                    [format!("{WRITE}::then({claim},"), ")".to_owned()],
                    None,
                );
            }
        }
    }

    /// Walks a value that patterns are matched against. Says whether they may bind a reference into a state.
    fn scrutinee(&mut self, value: &Expr, patterns: &[&Pat]) -> bool {
        let groups = self.plan.groups.len();
        let by_reference = patterns
            .iter()
            .filter_map(|it| syntax::binds_by_reference(it))
            .max();
        let is_reached = match (by_reference, syntax::borrowed(value)) {
            _ if !self.context.runs => {
                self.visit_expr(value);
                false
            }
            (_, Some(_)) => !self.borrow(value).is_empty(),
            (Some(is_mutable), _) => {
                let (usage, form) = if is_mutable {
                    (Usage::Changed, Form::Mutable)
                } else {
                    (Usage::Shared, Form::Shared)
                };
                let reaches = self.place(value, usage);
                reaches.iter().for_each(|it| {
                    self.claim(
                        it,
                        "Loan",
                        [form, Form::Shared, Form::Shared],
                        syntax::range(value),
                    )
                });
                !reaches.is_empty()
            }
            _ => {
                self.visit_expr(value);
                false
            }
        };
        let is_claimed = self.plan.groups[groups..]
            .iter()
            .any(|it| it.purpose == Purpose::Loan);
        patterns.iter().for_each(|it| self.claim_matched(it, value));
        is_reached || is_claimed
    }

    fn bind(&mut self, pattern: &Pat, value: &Expr, is_alias: bool, spot: &Spot) {
        self.claim_bindings(pattern, spot);
        self.scope.bind(pattern, Some(value));
        if is_alias {
            self.visits.aliases.extend(syntax::bound_names(pattern));
        }
    }

    pub(super) fn local(&mut self, local: &syn::Local, statement: &syntax::Statement) {
        let Some(init) = &local.init else {
            return self.scope.bind(&local.pat, None);
        };
        let spot = Spot::after(statement);
        let is_alias = self.named_loan(&local.pat, &init.expr, &spot)
            || self.scrutinee(&init.expr, &[&local.pat]);
        init.diverge
            .iter()
            .for_each(|(_, otherwise)| self.visit_expr(otherwise));
        self.bind(&local.pat, &init.expr, is_alias, &spot);
    }

    /// Walks `let name = &mut make().field`, whose temporary must live on. False for any other `let`.
    fn named_loan(&mut self, pattern: &Pat, value: &Expr, spot: &Spot) -> bool {
        let (Pat::Ident(name), Expr::Reference(it)) = (pattern, value) else {
            return false;
        };
        let is_field = matches!(&*it.expr, Expr::Field(field) if self.by_field.contains_key(syntax::text(&field.member).as_str()));
        if !is_field || self.is_simple(&it.expr) || !self.context.runs {
            return false;
        }
        for reach in self.place(
            &it.expr,
            if it.mutability.is_some() {
                Usage::Changed
            } else {
                Usage::Shared
            },
        ) {
            if syntax::range(reach.subject()) == syntax::range(&it.expr) {
                let (claim, group) = (
                    self.claim_through(&reach, &syntax::text(&name.ident)),
                    self.claim_group(&reach, Purpose::Loan),
                );
                spot.clone().insert(self.plan, group, &claim);
            } else {
                self.claim(
                    &reach,
                    "Loan",
                    [Form::Mutable, Form::Shared, Form::Shared],
                    syntax::range(value),
                );
            }
        }
        true
    }

    /// Walks a condition whose `let`s lead to `spot`.
    fn condition(&mut self, condition: &Expr, spot: &Spot) {
        match condition {
            Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
                self.condition(&it.left, spot);
                self.condition(&it.right, spot);
            }
            Expr::Let(it) => {
                self.question(condition);
                let is_alias = self.scrutinee(&it.expr, &[&it.pat]);
                self.bind(&it.pat, &it.expr, is_alias, spot);
            }
            _ => self.visit_expr(condition),
        }
    }

    /// Walks an `if`, a loop or a `match`.
    pub(super) fn branching(&mut self, expr: &Expr) {
        self.within(
            |_| {},
            |walker| match expr {
                Expr::If(it) => {
                    walker.within(
                        |_| {},
                        |walker| {
                            walker.condition(&it.cond, &Spot::of_block(&it.then_branch, &[]));
                            walker.visit_block(&it.then_branch);
                        },
                    );
                    it.else_branch
                        .iter()
                        .for_each(|(_, other)| walker.visit_expr(other));
                }
                Expr::While(it) => {
                    walker.condition(&it.cond, &Spot::of_block(&it.body, &it.attrs));
                    walker.visit_block(&it.body);
                }
                Expr::ForLoop(it) => {
                    let is_alias = walker.scrutinee(&it.expr, &[]);
                    walker.bind(
                        &it.pat,
                        &it.expr,
                        is_alias,
                        &Spot::of_block(&it.body, &it.attrs),
                    );
                    walker.visit_block(&it.body);
                }
                Expr::Match(it) => {
                    let arms: Vec<_> = it.arms.iter().map(syntax::arm_parts).collect();
                    let is_alias =
                        walker.scrutinee(&it.expr, &Vec::from_iter(arms.iter().map(|it| it.0)));
                    for ((pattern, guard), arm) in arms.into_iter().zip(&it.arms) {
                        walker.within(
                            |_| {},
                            |walker| {
                                let spot = Spot::of_body(&arm.body);
                                walker.bind(pattern, &it.expr, is_alias, &spot);
                                guard.inspect(|guard| walker.condition(guard, &spot));
                                walker.visit_expr(&arm.body);
                            },
                        );
                    }
                }
                _ => {}
            },
        );
    }

    /// Walks a struct's literal. The runtime must know of a state that others share, or that may start as a placeholder.
    pub(super) fn literal(&mut self, literal: &syn::ExprStruct) {
        let path = syntax::segments(&literal.path);
        let (old, mut updated) = (self.old(literal), Vec::new());
        for field in &literal.fields {
            let (name, at) = (
                syntax::text(&field.member),
                syntax::ends_of(&field.member).0,
            );
            let matters = |lead: &Lead| lead.needs_births || old.is_some();
            let of = self.scope.of_path(&path);
            let (leads, region) = self.identify(
                &name,
                of,
                (UseShape::Named, at.byte_range().start),
                &path.join("::"),
                &matters,
            );
            for &(lead, is_checked) in &leads {
                // A literal may give several parts of one state.
                if let Some(old) = &old
                    && !is_checked
                    && !updated.contains(&&lead.machine)
                {
                    updated.push(&lead.machine);
                    self.update(literal, old, lead);
                }
            }
            for (lead, is_checked) in leads {
                if !lead.needs_births
                    || is_checked
                    || !self.context.runs
                    || self.context.may_be_quoted
                {
                    continue;
                }
                let used = format!(
                    "{{ {} {} }}",
                    marker(region),
                    self.field_use(lead, "Birth", at, Some(0), false)
                );
                let group = self.group(Purpose::Optional, at);
                self.plan.groups[group.0].regions.push(region.0);
                let (start, end) = (
                    format!("{WRITE}::born({used},"),
                    format!(", {})", lead.readers[0]),
                );
                if field.colon_token.is_none() {
                    self.wrap_outside(
                        group,
                        at.byte_range(),
                        [String::new(), format!(": {start} {name} {end}")],
                    );
                    break;
                }
                self.wrap_outside(group, syntax::range(&field.expr), [start, end]);
            }
            self.visit_expr(&field.expr);
        }
        literal.rest.iter().for_each(|it| self.visit_expr(it));
    }
}
