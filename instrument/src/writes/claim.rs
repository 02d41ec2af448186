//! Uses of the fields that lead to a state, and the claims that they get.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::guess::Guess;
use statecov_analysis::place::{self, Relation};
use statecov_analysis::syntax;
use syn::visit::Visit;
use syn::{Expr, ExprField};

use super::lead::{FieldUse, Lead, Subject, UseShape};
use super::walker::Walker;
use crate::cover::marker;
use crate::edit::{GroupId, Layer, Purpose};
use crate::machine::path::reader;
use crate::map::Region;
use crate::names::{RUNTIME, WRITE, hash};

/// What the code does with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Read,
    Written,
    /// A `&mut` to it may be made.
    Changed,
    /// A `&` to it is made, or it is copied. That matters only for a cell, a lock or a pointer.
    Shared,
}

/// A place that lies on the way to a state, is the state, or lies in it.
#[derive(Clone)]
pub(super) struct Reach<'a, 'e> {
    pub lead: &'a Lead,
    /// The use of the lead's field.
    pub first: &'e ExprField,
    /// The field that is claimed, and how many come before it on the way.
    field: (&'e Expr, usize),
    pub relation: Relation,
    /// Whether the place is that field and no more.
    pub is_exact: bool,
    /// Whether only the type's name at run time tells that it is the lead's field.
    pub is_checked: bool,
    pub region: Region,
}

/// How a claim comes by its reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// It evaluates the field once more, before the whole expression.
    Before,
    Shared,
    Mutable,
}

impl<'a> Reach<'a, '_> {
    /// Whether the state is read from the instance.
    pub fn needs_instance(&self) -> bool {
        self.lead.subject != Subject::Field || syntax::text(&self.first.member).starts_with('$')
    }

    pub fn subject(&self) -> &Expr {
        if self.needs_instance() {
            &self.first.base
        } else {
            self.field.0
        }
    }
}

impl<'a> Walker<'a> {
    /// Notes a use of a field, and gives the leads that it is taken for, each with whether that needs a check.
    pub(super) fn identify(
        &mut self,
        name: &str,
        of: Option<Guess>,
        (shape, at): (UseShape, usize),
        spelling: &str,
        matters: &dyn Fn(&Lead) -> bool,
    ) -> (Vec<(&'a Lead, bool)>, Region) {
        let is_variable = name.starts_with('$');
        let candidates = if is_variable {
            self.leads.all.iter().collect()
        } else {
            self.by_field.get(name).cloned().unwrap_or_default()
        };
        if candidates.is_empty() {
            return (Vec::new(), Region(0));
        }
        let in_function = hash(&[&self.source.path, &self.context.function, spelling]);
        let count = self.spellings.entry(in_function).or_default();
        *count += 1;
        let key = hash(&[&format!("{in_function} {count}")]);
        let judged = self.request.judged.uses.get(&key);
        let is_in_template = self.context.template.is_some();
        let is_of_other = matches!(&of, Some(Guess::Own(it)) if self.scope.signatures.resolver.field(it, name).is_some());
        let (mut assumed, mut found) = (BTreeSet::new(), Vec::new());
        let any_matters = candidates.iter().any(|it| matters(it));
        for lead in candidates {
            let is_guessed = lead.is_of(of.as_ref()) && !is_variable;
            let is_listed =
                lead.is_listed && judged.map_or(is_guessed, |it| it.contains(&lead.family));
            // rustc tells nothing of these, or tells it only to the crate that expands the macro.
            let is_possible = (!lead.is_listed || self.context.is_exported)
                && !is_variable
                && (is_guessed || !is_of_other);
            if is_listed && !is_possible {
                assumed.insert(lead.family);
            }
            if (is_listed || is_possible) && matters(lead) {
                // Without rustc's word, only `self` and a struct's own name are certain.
                let is_certain = is_guessed
                    && (is_listed && !is_possible
                        || shape == UseShape::Named
                        || spelling == format!("self . {name}"));
                found.push((
                    lead,
                    !is_certain && (is_in_template || !is_listed || is_possible),
                ));
            }
        }
        let matters =
            any_matters && self.context.runs && (!self.context.is_exported || is_variable);
        let field_use = FieldUse {
            key,
            shape,
            at,
            matters,
            assumed,
        };
        let region = field_use.region();
        self.found.uses.push(field_use);
        (found, region)
    }

    /// Walks a place, and gives the states that this use of it could change.
    pub(super) fn place<'e>(&mut self, place: &'e Expr, usage: Usage) -> Vec<Reach<'a, 'e>> {
        if usage == Usage::Written {
            self.scope.replace(place);
        }
        let mut parts: Vec<&Expr> =
            std::iter::successors(Some(place), |it| place::base(it)).collect();
        parts.reverse();
        parts.retain(|it| !matches!(it, Expr::Paren(_)));
        if let (Expr::Macro(it), Usage::Written | Usage::Changed) = (parts[0], usage) {
            self.macro_place(&it.mac);
        }
        self.visit_expr(parts[0]);
        let mut reaches = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            match part {
                Expr::Index(it) => self.visit_expr(&it.index),
                Expr::Field(it) => reaches.extend(self.reaches(it, &parts[at..], usage)),
                _ => {}
            }
        }
        reaches
    }

    /// `parts` are the field and each longer place, up to the whole.
    fn reaches<'e>(
        &mut self,
        first: &'e ExprField,
        parts: &[&'e Expr],
        usage: Usage,
    ) -> Vec<Reach<'a, 'e>> {
        let name = syntax::text(&first.member);
        if !name.starts_with('$') && !self.by_field.contains_key(name.as_str()) {
            return Vec::new();
        }
        let member = |it: &&Expr| {
            if let Expr::Field(it) = it {
                Some(syntax::text(&it.member))
            } else {
                None
            }
        };
        let after: Vec<String> = parts[1..].iter().filter_map(member).collect();
        let relation = |lead: &Lead| {
            Relation::of(
                &after,
                &Vec::from_iter(lead.hops[1..].iter().map(|it| it.0.clone())),
            )
        };
        let is_set_up = self.context.is_test || self.is_being_built(parts[0]);
        let is_in_target = self.context.is_in_target && !is_set_up;
        let is_blank = self.is_blank(first);
        let matters = |lead: &Lead| {
            !is_blank
                && relation(lead) != Relation::Apart
                && match usage {
                    Usage::Read => is_in_target && lead.subject == Subject::Input,
                    Usage::Written => !is_set_up,
                    Usage::Changed => true,
                    Usage::Shared => lead.holders.is_shared,
                }
        };
        let (of, end) = (self.scope.of(&first.base), syntax::range(parts[0]).end - 1);
        let (leads, region) = self.identify(
            &name,
            of,
            (UseShape::Access, end),
            &syntax::text(parts[0]),
            &matters,
        );
        let inputs = leads
            .iter()
            .filter(|(lead, _)| is_in_target && lead.subject == Subject::Input);
        self.inputs
            .extend(inputs.map(|(_, is_checked)| (first.clone(), *is_checked)));
        let reach = |(lead, is_checked): (&'a Lead, bool)| {
            // The further the claim goes, the less it borrows. But a shared pointer on the way tells the instance.
            let plain = parts
                .iter()
                .take_while(|it| matches!(it, Expr::Field(_)))
                .count();
            let depth = if lead.holders.is_shared {
                0
            } else {
                plain.min(lead.readers.len()).max(1) - 1
            };
            let is_exact = plain == parts.len() && relation(lead) >= Relation::Around;
            Reach {
                lead,
                first,
                field: (parts[depth], depth),
                relation: relation(lead),
                is_exact,
                is_checked,
                region,
            }
        };
        leads.into_iter().map(reach).collect()
    }

    /// Whether the step that the code is in holds this instance, so that its places are known.
    pub(super) fn is_held(&self, reach: &Reach) -> bool {
        let holds = |holder: &String| {
            let is_parameter = self.scope.position(&reach.first.base)
                == self
                    .scope
                    .variables
                    .iter()
                    .position(|it| it.name == *holder);
            syntax::is_variable(&reach.first.base, holder) && is_parameter
        };
        let mut own = self
            .context
            .steps
            .iter()
            .filter(|(machine, _)| *machine == reach.lead.machine);
        !self.context.is_detached
            && !reach.lead.holders.is_shared
            && own.any(|(_, step)| step.holder.as_ref().is_some_and(holds))
    }

    /// The runtime's `Use`. `field` is how many fields lead to what is claimed, unless that is the instance.
    pub(super) fn field_use(
        &self,
        lead: &Lead,
        reason: &str,
        at: Span,
        field: Option<usize>,
        is_checked: bool,
    ) -> String {
        let part = if field.is_some() {
            format!("{RUNTIME}::Some(0)")
        } else {
            format!("{RUNTIME}::None")
        };
        let owner = if is_checked {
            lead.owner.join("::")
        } else {
            String::new()
        };
        format!(
            "&{RUNTIME}::machine::write::Use {{ reason: {RUNTIME}::machine::Reason::{reason}, at: {:?}, claims: &[{RUNTIME}::machine::Claim \
             {{ machine: {}, part: {part}, is_first: {}, owner: {owner:?} }}] }}",
            self.locate(at),
            lead.description,
            field.unwrap_or(0) == 0
        )
    }

    /// The arguments of a claim that come before its reference, and the one after it.
    fn claim_arguments(&self, reach: &Reach, reason: &str) -> (String, String) {
        let Reach {
            lead,
            first,
            is_checked,
            ..
        } = reach;
        let field = Some(reach.field.1).filter(|_| !reach.needs_instance());
        let used = self.field_use(lead, reason, first.dot_token.span, field, *is_checked);
        let base = match is_checked {
            true => format!(
                "{WRITE}::base(if false {{ {RUNTIME}::Some(&{}) }} else {{ {RUNTIME}::None }})",
                syntax::text(&first.base)
            ),
            false => format!("{WRITE}::ANY"),
        };
        let read = field.map_or_else(
            || instance_reader(lead),
            |depth| lead.readers[depth].clone(),
        );
        (
            format!("{{ {} {used} }}, {base},", marker(reach.region)),
            read,
        )
    }

    /// A claim of a simple place that stands on its own.
    pub(super) fn claim_statement(&self, reach: &Reach, reason: &str) -> String {
        let (head, read) = self.claim_arguments(reach, reason);
        let reference = if reach.needs_instance() {
            self.peeled(reach.subject())
        } else {
            format!("&{}", syntax::text(reach.subject()))
        };
        format!("{{ {WRITE}::claim({head} {reference}, {read}); }}")
    }

    /// A claim of a whole instance that is spelled as a simple place.
    pub(super) fn claim_instance(&self, lead: &Lead, instance: &Expr) -> String {
        let used = self.field_use(lead, "Loan", syntax::first(instance), None, false);
        format!(
            "{{ {WRITE}::claim({used}, {WRITE}::ANY, {}, {}); }}",
            self.peeled(instance),
            instance_reader(lead)
        )
    }

    /// The same where a variable refers to the field.
    pub(super) fn claim_through(&self, reach: &Reach, variable: &str) -> String {
        let (head, read) = self.claim_arguments(reach, "Loan");
        format!("{WRITE}::claim({head} &*{variable}, {read});")
    }

    pub(super) fn claim_group(&mut self, reach: &Reach, purpose: Purpose) -> GroupId {
        // What is only possibly the field may well be another, with which the claim does not compile.
        let is_doubtful = reach.is_checked && (!reach.lead.is_listed || self.context.is_exported);
        let group = self.group(
            if is_doubtful {
                Purpose::Optional
            } else {
                purpose
            },
            reach.first.dot_token.span,
        );
        self.plan.groups[group.0].regions.push(reach.region.0);
        self.note_visit(reach);
        group
    }

    /// Claims a place in the first of these forms that it allows, or failing that in the next.
    ///
    /// `whole` is the expression that uses the place.
    pub(super) fn claim(
        &mut self,
        reach: &Reach,
        reason: &str,
        forms: [Form; 3],
        whole: Range<usize>,
    ) {
        if self.is_held(reach) {
            return;
        }
        let is_simple = self.is_simple(reach.subject());
        let mut forms = Vec::from_iter(
            forms
                .into_iter()
                .filter(|&it| it != Form::Before || is_simple),
        );
        if reach.needs_instance() && is_simple {
            forms = vec![Form::Before];
        }
        forms.truncate(2);
        let (head, read) = self.claim_arguments(reach, reason);
        let before = [
            format!("{WRITE}::then({},", self.claim_statement(reach, reason)),
            ")".to_owned(),
        ];
        let around_whole = |form: &Form| {
            if *form == Form::Before {
                before.clone()
            } else {
                Default::default()
            }
        };
        let around_field = |form: &Form| match form {
            Form::Before => Default::default(),
            Form::Shared => [format!("(*{WRITE}::claim({head} &"), format!(", {read}))")],
            Form::Mutable => [
                format!("(*{WRITE}::claim_mut({head} &mut"),
                format!(", {read}))"),
            ],
        };
        // A write that finds no claim says so when it runs.
        let is_backed = reason == "Write" && self.is_sure(reach);
        let group = self.claim_group(
            reach,
            if is_backed {
                Purpose::Optional
            } else {
                Purpose::Loan
            },
        );
        if forms.contains(&Form::Before) {
            let [before, after] = around_whole(&forms[0]);
            self.plan
                .wrap(group, Layer::Announcement, whole, before, after)
                .second_try = forms.get(1).map(|it| around_whole(it).into());
        }
        if forms != [Form::Before] {
            let [before, after] = around_field(&forms[0]);
            self.plan
                .wrap(
                    group,
                    Layer::Claim,
                    syntax::range(reach.subject()),
                    before,
                    after,
                )
                .second_try = forms.get(1).map(|it| around_field(it).into());
        }
    }

    /// Whether a write of the place is certain to be of one that the runtime knows.
    pub(super) fn is_sure(&self, reach: &Reach) -> bool {
        reach.is_exact
            && !reach.is_checked
            && reach.lead.is_listed
            && (reach.lead.subject != Subject::Input)
    }

    /// Walks `&place` or `&mut place`.
    pub(super) fn borrow<'e>(&mut self, reference: &'e Expr) -> Vec<Reach<'a, 'e>> {
        let Some((place, is_mutable)) = syntax::borrowed(reference) else {
            return Vec::new();
        };
        let reaches = self.place(
            place,
            if is_mutable {
                Usage::Changed
            } else {
                Usage::Shared
            },
        );
        let first = if is_mutable {
            Form::Mutable
        } else {
            Form::Shared
        };
        for reach in &reaches {
            self.claim(
                reach,
                "Loan",
                [first, Form::Before, Form::Shared],
                syntax::range(reference),
            );
        }
        if is_mutable && reaches.is_empty() && matches!(reference, Expr::Reference(_)) {
            self.tell_apart(reference, place);
        }
        reaches
    }

    /// Says that a variable of a state's type is no state. An instance that was lent may have lain at its address.
    fn tell_apart(&mut self, reference: &Expr, place: &Expr) {
        let Some(variable) = self
            .scope
            .variable(place)
            .filter(|it| !self.leads.variables.contains(&it.name))
        else {
            return;
        };
        let name = variable.of.as_ref().map(Guess::name);
        if name.is_some()
            && self.leads.all.iter().any(|it| it.state == name)
            && !self.context.is_constant
            && !self.context.may_be_quoted
        {
            let (at, site) = (
                syntax::first(reference),
                self.site(syntax::first(reference), &[]),
            );
            let group = self.group(Purpose::Optional, at);
            self.wrap(
                group,
                syntax::range(place),
                [format!("*{WRITE}::unrelated(&{site}, &mut"), ")".to_owned()],
                None,
            );
        }
    }
}

/// Reads the state from an instance, or from a pointer to one.
pub(super) fn instance_reader(lead: &Lead) -> String {
    reader(&format!(
        "__statecov_out.wind(); let __statecov_root = {RUNTIME}::peel!(__statecov_root).value; {}",
        lead.naming
    ))
}
