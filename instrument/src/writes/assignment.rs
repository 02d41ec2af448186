//! Assignments, and what all writes share.

use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::guess::Guess;
use statecov_analysis::place::{self, Relation};
use statecov_analysis::syntax;
use syn::Expr;
use syn::visit::Visit;

use super::claim::{Form, Reach, Usage};
use super::lead::{KnownWrite, Subject};
use super::walker::{SAMPLING, Walker, between, see, watch};
use crate::cover::marker;
use crate::edit::{GroupId, Purpose};

/// The runtime's actions around a write that need not change the state.
const WRITING: [&str; 2] = ["Writing", "MaybeWritten"];

/// What is known of one write.
pub(super) struct Target {
    pub group: GroupId,
    /// The runtime's `Site`.
    pub site: String,
}

/// Whether a value is a number, a boolean or text, to judge by how it is spelled.
fn is_scalar(value: &Expr) -> bool {
    matches!(
        syntax::without_parentheses(value),
        Expr::Lit(_) | Expr::Cast(_) | Expr::Binary(_)
    )
}

impl<'a> Walker<'a> {
    /// Whether a place could be a state, or hold one, though it does not start from an instance.
    pub(super) fn may_be_state(&self, place: &Expr) -> bool {
        match syntax::without_parentheses(place) {
            _ if self.context.may_be_quoted => false,
            Expr::Field(it) if self.is_blank(it) => false,
            Expr::Unary(_) | Expr::Macro(_) => true,
            Expr::Index(_) => {
                let lends = self.scope.signatures.defines("index_mut")
                    || self.leads.lenders.contains("index_mut");
                self.leads.holders.is_indexed || lends
            }
            Expr::Field(it) => {
                let name = syntax::text(&it.member);
                name.starts_with('$') || self.leads.fields.contains(&name)
            }
            // A step looks after its own variables, but cannot see into a macro.
            variable @ Expr::Path(_) => {
                let name = syntax::text(variable);
                name.starts_with('$')
                    || (self.context.is_in_macro && self.leads.variables.contains(&name))
            }
            _ => false,
        }
    }

    /// The machines for which a place is a later field on the way to the state, as far as its struct can be guessed.
    pub(super) fn machines_within(&self, place: &Expr) -> Vec<&'a str> {
        let Expr::Field(it) = syntax::without_parentheses(place) else {
            return Vec::new();
        };
        let name = syntax::text(&it.member);
        let Some(owner) = self
            .scope
            .of(&it.base)
            .as_ref()
            .map(Guess::name)
            .filter(|_| self.leads.fields.contains(&name))
        else {
            return Vec::new();
        };
        let hop = (name, Some(owner));
        self.leads
            .all
            .iter()
            .filter(|lead| lead.hops[1..].contains(&hop))
            .map(|lead| lead.machine.as_str())
            .collect()
    }

    /// Makes the group and the site of a write's probe, and lists the write if it is known to be of a state.
    pub(super) fn target(
        &mut self,
        place: &Expr,
        reaches: &[Reach],
        is_direct: bool,
        at: Span,
    ) -> Target {
        self.marked_target(place, reaches, is_direct, at, Vec::new())
    }

    fn marked_target(
        &mut self,
        place: &Expr,
        reaches: &[Reach],
        is_direct: bool,
        at: Span,
        mut marks: Vec<&str>,
    ) -> Target {
        let is_set_up = self.context.is_test || self.is_being_built(place);
        let writes =
            |it: &&Reach| it.relation >= Relation::Around && it.lead.subject != Subject::Input;
        let known: Vec<&Reach> = reaches
            .iter()
            .filter(writes)
            .filter(|it| !it.is_checked || it.lead.is_listed && !self.context.is_exported)
            .collect();
        marks.extend(is_set_up.then_some("SET_UP"));
        marks.extend(self.context.asking_trait.as_ref().map(|_| "PROVIDED"));
        marks.extend((is_direct && known.iter().any(|it| self.is_sure(it))).then_some("SURE"));
        marks.extend(
            reaches
                .iter()
                .filter(writes)
                .any(|it| !self.is_held(it))
                .then_some("ANNOUNCED"),
        );
        let mut site = self.site(at, &marks);
        let mut machines: Vec<&str> = known.iter().map(|it| it.lead.machine.as_str()).collect();
        if machines.is_empty() && !is_set_up {
            machines = self.machines_within(place);
        }
        let group = self.group(
            if machines.is_empty() {
                Purpose::Optional
            } else if self.context.may_be_quoted
                && self.context.steps.iter().any(|(_, it)| it.looks_back)
            {
                Purpose::Exactness
            } else {
                Purpose::Write
            },
            at,
        );
        if !machines.is_empty() {
            let other = || {
                crate::map::Region(crate::names::hash(&[
                    &self.source.path,
                    &at.byte_range().start.to_string(),
                ]))
            };
            let region = known.first().map_or_else(other, |it| it.region);
            self.plan.groups[group.0].regions.push(region.0);
            site = format!("const {{ {} {site} }}", marker(region));
            self.found
                .writes
                .extend(machines.iter().map(|it| KnownWrite {
                    machine: (*it).to_owned(),
                    line: at.start().line as u32,
                    function: self.context.name.clone(),
                    region,
                }));
        }
        self.note_write(place);
        Target { group, site }
    }

    /// Claims what is about to be written.
    pub(super) fn claim_written(&mut self, reaches: &[Reach], forms: [Form; 3], whole: &Expr) {
        for reach in reaches {
            let reason =
                if reach.relation >= Relation::Around && reach.lead.subject != Subject::Input {
                    "Write"
                } else {
                    "Loan"
                };
            self.claim(reach, reason, forms, syntax::range(whole));
        }
    }

    pub(super) fn assignment(&mut self, whole: &Expr, left: &Expr, right: &Expr) {
        self.assign(whole, left, Some(right));
        if statecov_analysis::write::is_update_of(left, right) {
            self.updated = Some((syntax::range(right), syntax::text(left)));
        }
        self.visit_expr(right);
    }

    /// `value` is None for a part of a destructuring assignment.
    fn assign(&mut self, whole: &Expr, place: &Expr, value: Option<&Expr>) {
        let parts: Vec<&Expr> = match place {
            Expr::Tuple(it) => it.elems.iter().collect(),
            Expr::Array(it) => it.elems.iter().collect(),
            Expr::Call(it) => it.args.iter().collect(),
            Expr::Struct(it) => it
                .fields
                .iter()
                .filter(|it| it.colon_token.is_some())
                .map(|it| &it.expr)
                .collect(),
            _ => return self.assign_place(whole, place, value),
        };
        parts
            .into_iter()
            .for_each(|part| self.assign(whole, part, None));
    }

    fn assign_place(&mut self, whole: &Expr, place: &Expr, value: Option<&Expr>) {
        let mut reaches = Vec::new();
        self.within(
            |it| it.is_in_target = true,
            |walker| reaches = walker.place(place, Usage::Written),
        );
        let is_compound = matches!(whole, Expr::Binary(_));
        let fits = self.leads.holders.is_scalar || !(is_compound || value.is_some_and(is_scalar));
        let is_input = |it: &Reach| it.lead.subject == Subject::Input;
        let is_known = reaches
            .iter()
            .any(|it| it.relation >= Relation::Around && !is_input(it));
        // This goes outside the guard below, which borrows the instance.
        if let Some((field, is_checked)) = std::mem::take(&mut self.inputs).first() {
            self.around_instance(field, *is_checked, WRITING, syntax::range(whole));
        }
        self.watch_around_part(&reaches, whole);
        if is_known || (fits && self.may_be_state(place) && !reaches.iter().any(is_input)) {
            // What a pattern has taken from a state is a nested state only if it is given a variant.
            let is_variant = value.is_some_and(|it| matches!(self.scope.of(it), Some(Guess::Own(it)) if matches!(*it.item, syn::Item::Enum(_))));
            let is_unclaimed = is_variant
                && self
                    .visits
                    .unclaimed
                    .contains(&syntax::text(place::start(place)));
            let is_draft = value
                .and_then(|it| self.scope.variable(it))
                .is_some_and(|it| it.is_mutable);
            let marks = Vec::from_iter(is_draft.then_some("DRAFT"));
            let mut target = self.marked_target(place, &reaches, true, syntax::first(place), marks);
            if is_unclaimed {
                target.site = self.site(syntax::first(place), &["SURE"]);
            }
            self.watch_assignment(target, whole, place, value.filter(|_| !is_compound));
        }
        self.claim_written(&reaches, [Form::Mutable, Form::Before, Form::Shared], whole);
    }

    /// Reads a state that is no enum before and after a write to a part of it, as that may change its name.
    fn watch_around_part(&mut self, reaches: &[Reach], whole: &Expr) {
        let is_part = |it: &&Reach| {
            it.relation == Relation::Inside && it.lead.state.is_none() && !it.needs_instance()
        };
        if let Some(reach) = reaches
            .iter()
            .find(is_part)
            .filter(|it| self.is_simple(it.subject()))
        {
            let (at, value) = (
                syntax::first(whole),
                format!("&{}", syntax::text(reach.subject())),
            );
            let [before, after] = WRITING.map(|action| see(action, &self.site(at, &[]), &value));
            let group = self.group(Purpose::Optional, at);
            self.wrap(group, syntax::range(whole), between(&before, &after), None);
        }
    }

    fn watch_assignment(
        &mut self,
        Target { group, site }: Target,
        whole: &Expr,
        place: &Expr,
        value: Option<&Expr>,
    ) {
        let reference = format!("&{}", syntax::text(place));
        let is_simple = self.is_simple(place);
        let ending = |action| {
            [
                "{".to_owned(),
                format!("; {}; }}", see(action, &site, &reference)),
            ]
        };
        if self.context.is_constant {
            if !is_simple {
                self.plan.groups[group.0].unusable = Some("a `const fn` can have no guard there");
            }
            let mut around = ending("Written");
            around[0] += &format!("{};", see("Writing", &site, &reference));
            return self.wrap(
                group,
                syntax::range(whole),
                around,
                Some(ending("Overwritten")),
            );
        }
        // The guard must end before the statement's other temporaries, and a place that was moved from can have none.
        let second_try = (is_simple && (value.is_some() || matches!(whole, Expr::Binary(_))))
            .then(|| ending("Overwritten"));
        let guard = [
            format!("*{} &mut", watch(["Writing", "Written"], &site)),
            ")".to_owned(),
        ];
        self.wrap(
            group,
            syntax::range(place),
            guard,
            second_try.is_some().then(Default::default),
        );
        self.wrap(
            group,
            syntax::range(whole),
            ["{".to_owned(), "; }".to_owned()],
            second_try,
        );
    }

    /// Reads each state that is worked out from what an expression writes, before it and after it.
    pub(super) fn watch_inputs(&mut self, reaches: &[Reach], whole: Range<usize>) {
        self.around_instances(reaches, WRITING, whole);
    }

    pub(super) fn around_instances(
        &mut self,
        reaches: &[Reach],
        actions: [&str; 2],
        whole: Range<usize>,
    ) {
        if let Some(reach) = reaches.iter().find(|it| it.lead.subject == Subject::Input) {
            self.around_instance(reach.first, reach.is_checked, actions, whole);
        }
    }

    fn around_instance(
        &mut self,
        field: &syn::ExprField,
        is_checked: bool,
        [now, last]: [&str; 2],
        whole: Range<usize>,
    ) {
        let (at, base) = (field.dot_token.span, &*field.base);
        // Where a step reads the state as it ends, a probe that cannot borrow the instance loses only exactness.
        let is_backed = self.context.steps.iter().any(|(_, it)| it.looks_back)
            && syntax::is_variable(base, "self");
        // A borrow that the step gives out keeps the state from being read. Its caller reads it instead.
        let is_lent = self.context.steps.iter().any(|(_, it)| it.lends) && [now, last] == SAMPLING;
        let group = self.group(
            if is_checked || is_lent {
                Purpose::Optional
            } else if is_backed {
                Purpose::Exactness
            } else {
                Purpose::Loan
            },
            at,
        );
        if self.is_simple(base) {
            let (site, instance) = (self.site(at, &["PARTIAL"]), self.peeled(base));
            self.wrap(
                group,
                whole,
                between(&see(now, &site, &instance), &see(last, &site, &instance)),
                None,
            );
        } else {
            let start = watch([now, last], &self.site(at, &["PARTIAL", "SURE"]));
            let reborrow = if matches!(base, Expr::Index(_) | Expr::Field(_)) {
                "&mut"
            } else {
                "&mut *"
            };
            self.wrap(
                group,
                syntax::range(base),
                [format!("{start} {reborrow}"), ")".to_owned()],
                None,
            );
        }
    }
}
