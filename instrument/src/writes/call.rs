//! Calls: of methods that are known to write, and of code that may have no probes.

use statecov_analysis::guess::{Binding, Guess};
use statecov_analysis::place::{self, Relation};
use statecov_analysis::route::Holders;
use statecov_analysis::syntax;
use statecov_analysis::write::{self, Kind, Write, Writer};
use syn::visit::Visit;
use syn::{Expr, ExprCall, ExprMethodCall};

use super::assignment::Target;
use super::claim::{Form, Reach, Usage, instance_reader};
use super::lead::{Lead, Subject};
use super::walker::{SAMPLING, Walker, between, see, watch};
use crate::edit::{Layer, Purpose};
use crate::machine::path::is_ordering;
use crate::names::{RUNTIME, WRITE};

impl Walker<'_> {
    pub(super) fn call(&mut self, whole: &Expr, call: &ExprCall) {
        if self.exchange(whole, call)
            || self.raw_call(whole, call)
            || self.cell_function(whole, call)
        {
            return;
        }
        self.visit_expr(&call.func);
        let name = if let Expr::Path(it) = &*call.func {
            syntax::last_name(&it.path)
        } else {
            String::new()
        };
        self.arguments(whole, &name, call.args.iter());
    }

    /// Walks a call such as `Cell::set(&cell, value)`. False for any other.
    fn cell_function(&mut self, whole: &Expr, call: &ExprCall) -> bool {
        let (Expr::Path(function), Some(first)) = (&*call.func, call.args.first()) else {
            return false;
        };
        let [.., owner, name] = &syntax::segments(&function.path)[..] else {
            return false;
        };
        let is_holder = owner.ends_with("Cell") || owner.starts_with("Atomic") || owner == "Option";
        let place = syntax::borrowed(first).map_or(first, |it| it.0);
        if !is_holder || !write::is_writer(name) || !self.is_simple(place) {
            return false;
        }
        let reaches = self.place(place, Usage::Written);
        self.claim_written(&reaches, [Form::Before, Form::Shared, Form::Mutable], whole);
        if !reaches.is_empty() || !self.context.may_be_quoted {
            let Target { group, site } = self.target(place, &reaches, false, syntax::first(whole));
            let (value, last) = (
                self.peeled(place),
                if name.starts_with("compare") {
                    "MaybeWritten"
                } else {
                    "Written"
                },
            );
            self.wrap(
                group,
                syntax::range(whole),
                between(&see("Writing", &site, &value), &see(last, &site, &value)),
                None,
            );
        }
        call.args.iter().skip(1).for_each(|it| self.visit_expr(it));
        true
    }

    /// Whether a function of this name may write what it is lent where no probe sees it.
    fn may_write_unseen(&self, name: &str) -> bool {
        let is_constructor = name.starts_with(char::is_uppercase);
        let is_harmless = is_constructor
            || write::is_reader(name)
            || place::is_passage(name)
            || write::ends_its_argument(name);
        let is_watched =
            self.context.steps.iter().any(|(_, it)| it.looks_back) && !self.context.is_detached;
        // The crate's own function may hand it on, which the end of a step would show.
        !(is_harmless
            || self.context.is_test
            || (is_watched && self.scope.signatures.defines(name)))
    }

    fn arguments<'e>(
        &mut self,
        whole: &Expr,
        callee: &str,
        arguments: impl Iterator<Item = &'e Expr>,
    ) {
        for argument in arguments {
            match syntax::borrowed(argument) {
                Some((place, is_mutable)) => {
                    let reaches = self.borrow(argument);
                    let is_suspect = !reaches.is_empty() || (is_mutable && self.is_suspect(place));
                    if is_suspect && self.may_write_unseen(callee) {
                        self.sample(place, &reaches, is_mutable);
                    } else if is_mutable {
                        self.sample_instance(place, callee);
                    }
                }
                None if matches!(argument, Expr::Field(_)) => {
                    for reach in self.place(argument, Usage::Shared) {
                        self.claim(
                            &reach,
                            "Loan",
                            [Form::Before, Form::Shared, Form::Shared],
                            syntax::range(whole),
                        );
                    }
                }
                None if self
                    .scope
                    .variable(argument)
                    .is_some_and(|it| it.binding == Binding::Lent) =>
                {
                    let is_generic = self
                        .scope
                        .of(argument)
                        .is_some_and(|it| self.context.generics.contains(&it.name()));
                    if (self.is_suspect(argument) || (is_generic && !self.context.may_be_quoted))
                        && self.may_write_unseen(callee)
                        && !self.scope.signatures.defines(callee)
                    {
                        self.sample(argument, &[], true);
                    } else {
                        self.sample_instance(argument, callee);
                    }
                }
                None => self.visit_expr(argument),
            }
        }
    }

    /// Whether a place that does not start from an instance looks like a state, or like what holds one.
    fn is_suspect(&self, place: &Expr) -> bool {
        let start = place::start(place);
        let is_variable = self.scope.variable(start).is_some()
            && !matches!(
                syntax::without_parentheses(place),
                Expr::Field(_) | Expr::Index(_)
            );
        let name = self.scope.of(place).as_ref().map(Guess::name);
        let is_on_the_way = |lead: &Lead| {
            lead.state == name || lead.hops[1..].iter().any(|(_, owner)| *owner == name)
        };
        let is_typed = name.is_some() && self.leads.all.iter().any(is_on_the_way);
        let is_lent = self.visits.aliases.contains(&syntax::text(start))
            || self.leads.variables.contains(&syntax::text(start));
        !self.context.may_be_quoted
            && (!self.machines_within(place).is_empty() || (is_variable && (is_typed || is_lent)))
    }

    /// Compares a state before and after the chain of calls that it is lent to.
    fn sample(&mut self, place: &Expr, reaches: &[Reach], is_mutable: bool) {
        if reaches.iter().any(|it| it.lead.is_fragile) {
            return;
        }
        if reaches.iter().any(|it| it.lead.subject == Subject::Input) {
            return self.around_instances(reaches, SAMPLING, self.chain.clone());
        }
        // What lies in a state is seen from the field that has it.
        let place = reaches
            .iter()
            .find(|it| it.relation == Relation::Inside && !it.needs_instance())
            .map_or(place, Reach::subject);
        let at = syntax::first(place);
        let (group, site) = (self.group(Purpose::Optional, at), self.site(at, &[]));
        if self.is_simple(place) {
            let value = if reaches.is_empty() {
                self.peeled(place)
            } else {
                format!("&{}", syntax::text(place))
            };
            let [before, after] = SAMPLING.map(|action| see(action, &site, &value));
            self.wrap(group, self.chain.clone(), between(&before, &after), None);
        } else if is_mutable && !self.context.is_constant {
            self.wrap_outside(
                group,
                syntax::range(place),
                [
                    format!("(*{} &mut", watch(SAMPLING, &site)),
                    "))".to_owned(),
                ],
            );
        }
    }

    /// Compares an instance before and after a call that a procedural macro may have defined.
    fn sample_instance(&mut self, instance: &Expr, callee: &str) {
        let is_known = self.scope.signatures.defines(callee)
            || write::is_reader(callee)
            || write::ends_its_argument(callee);
        if is_known
            || callee.starts_with(char::is_uppercase)
            || self.context.is_constant
            || !self.leads.all.iter().any(|it| it.is_porous)
        {
            return;
        }
        let (of, at) = (self.scope.of(instance), syntax::first(instance));
        for lead in self
            .leads
            .all
            .iter()
            .filter(|it| it.is_porous && !it.is_fragile && it.is_of(of.as_ref()))
        {
            let site = self.site_of_callee(at, callee);
            let group = self.group(Purpose::Optional, at);
            if self.is_simple(instance) {
                let value = self.peeled(instance);
                let [before, after] = SAMPLING.map(|action| see(action, &site, &value));
                let before = format!("{{ {} {before} }}", self.claim_instance(lead, instance));
                // What a projection gives still borrows the instance, and writes through it are seen.
                let after = if place::is_passage(callee) {
                    "()".to_owned()
                } else {
                    after
                };

                self.wrap(group, self.chain.clone(), between(&before, &after), None);
            } else {
                let [before, after] = self.guard_instance(lead, instance, &site);
                let around = [format!("(*{before}"), format!("{after})")];
                self.wrap_outside(group, syntax::range(instance), around);
            }
        }
    }

    /// What goes around an instance to make a guard of it, which compares its state now and when it is dropped.
    pub(super) fn guard_instance(&self, lead: &Lead, instance: &Expr, site: &str) -> [String; 2] {
        let is_reference = self
            .scope
            .variable(instance)
            .is_some_and(|it| it.binding == Binding::Lent || (!it.is_mutable && it.name != "self"));
        let reborrow = if is_reference { "*" } else { "" };
        let (watch, used) = (
            watch(SAMPLING, site),
            self.field_use(lead, "Loan", syntax::first(instance), None, false),
        );
        [
            format!(
                "{watch} {WRITE}::claim_mut({used}, {WRITE}::ANY, {RUNTIME}::peel_mut!(&mut {reborrow}"
            ),
            format!("), {}))", instance_reader(lead)),
        ]
    }

    /// Whether a call is of a method that could write a state of this crate's machines.
    fn is_writer(&self, call: &ExprMethodCall) -> bool {
        let holders = self.holders_of(&call.receiver);
        let is_ordered =
            |it: &Expr| is_ordering(it) || syntax::text(it).to_lowercase().contains("ord");
        match Writer::of(call) {
            Some(Writer::Any) => true,
            // A slice's has two arguments too.
            Some(Writer::Atomic) if call.method == "swap" => {
                holders.is_shared && call.args.last().is_some_and(is_ordered)
            }
            Some(Writer::Cell | Writer::Atomic) => holders.is_shared,
            Some(Writer::CellOrOption) => holders.is_shared || holders.is_optional,
            // The reference that these give keeps the state from being read, unless it can be had again.
            Some(Writer::Option) => {
                let is_state = matches!(&*call.receiver, Expr::Field(it) if self.leads.fields.contains(&syntax::text(&it.member)))
                    && self.is_simple(&call.receiver);
                holders.is_optional
                    && (call.method == "take_if" || self.is_discarded(call) || is_state)
            }
            Some(Writer::Pointer) | None => false,
        }
    }

    fn is_discarded(&self, call: &ExprMethodCall) -> bool {
        self.discarded == Some(call.paren_token.span.close().byte_range().end)
    }

    /// What a receiver may be, if it holds a state.
    fn holders_of(&self, receiver: &Expr) -> Holders {
        let Expr::Field(field) = receiver else {
            return self.leads.holders;
        };
        let name = syntax::text(&field.member);
        let named = self
            .leads
            .all
            .iter()
            .filter(|it| it.hops.iter().any(|hop| hop.0 == name));
        let all = named.map(|it| it.holders).reduce(|mut all, other| {
            all.add(other);
            all
        });
        all.filter(|_| !self.scope.signatures.may_point(&name))
            .unwrap_or(self.leads.holders)
    }

    pub(super) fn method_call(&mut self, whole: &Expr, call: &ExprMethodCall) {
        let (name, receiver) = (syntax::plain(&call.method), &*call.receiver);
        let is_pointer = self
            .scope
            .variable(receiver)
            .is_some_and(|it| it.binding == Binding::Pointer);
        // Any value that is no field may be a raw pointer, where it can be written through.
        let may_be_pointer = self.context.is_unsafe
            && (self.is_simple(receiver)
                || place::base(syntax::without_parentheses(receiver)).is_none());
        let is_raw = (Writer::of(call) == Some(Writer::Pointer) && may_be_pointer)
            || (is_pointer && name == "replace");
        if is_raw && !self.context.may_be_quoted && !self.context.is_constant {
            self.other_method(whole, "as_ptr", receiver);
            let target = self.target(receiver, &[], false, call.method.span());
            self.watch_raw(target, whole, receiver);
        } else if self.is_writer(call) && !self.is_own_method(receiver, &name) {
            self.writer(whole, call);
        } else {
            self.other_method(whole, &name, receiver);
        }
        if matches!(call.args.first(), Some(Expr::Closure(_))) || call.method == "map_or" {
            self.item = self.scope.of_item(call);
        }
        self.arguments(whole, &name, call.args.iter());
        self.item = None;
    }

    /// Whether the receiver is plainly one of the crate's types, and has a method of this name.
    fn is_own_method(&self, receiver: &Expr, name: &str) -> bool {
        let is_plain =
            syntax::is_variable(receiver, "self") && self.scope.variable(receiver).is_some();
        is_plain
            && matches!(self.scope.of(receiver), Some(Guess::Own(it)) if self.scope.signatures.method(it, name).is_some())
    }

    fn other_method(&mut self, whole: &Expr, name: &str, receiver: &Expr) {
        let changes = self.scope.signatures.may_change_receiver(name);
        let usage = match changes {
            _ if matches!(name, "get" | "load") && changes.is_none() => Usage::Read,
            Some(false) => Usage::Shared,
            None if write::is_reader(name) => Usage::Shared,
            _ => Usage::Changed,
        };
        let reaches = self.place(receiver, usage);
        self.note_loan(whole, receiver, name);
        let is_mutable = changes == Some(true)
            || name.ends_with("_mut") && name != "borrow_mut"
            || write::is_writer(name);
        let forms = if is_mutable {
            [Form::Before, Form::Mutable, Form::Shared]
        } else {
            [Form::Before, Form::Shared, Form::Mutable]
        };
        for reach in &reaches {
            self.claim(reach, "Loan", forms, syntax::range(whole));
        }
        let is_opaque = reaches.iter().any(|it| it.lead.is_opaque)
            && !place::is_passage(name)
            && !write::is_reader(name);
        let is_foreign = changes.is_none()
            && self.may_write_unseen(name)
            && (!reaches.is_empty() || self.is_suspect(receiver));
        if (is_opaque && !self.context.is_test) || is_foreign {
            self.sample(
                receiver,
                &reaches,
                !reaches.iter().any(|it| it.lead.holders.is_shared),
            );
        } else {
            self.sample_instance(receiver, name);
        }
    }

    fn writer(&mut self, whole: &Expr, call: &ExprMethodCall) {
        let (name, receiver) = (
            syntax::plain(&call.method),
            syntax::without_parentheses(&call.receiver),
        );
        let reaches = self.place(receiver, Usage::Written);
        let holders = self.leads.holders;
        let is_possible = match receiver {
            _ if self.context.may_be_quoted => false,
            Expr::Field(it) => {
                self.may_be_state(receiver)
                    || self.scope.signatures.may_point(&syntax::text(&it.member))
            }
            Expr::Index(_) => holders.is_indexed || holders.is_shared,
            _ => true,
        };
        let is_atomic = Writer::of(call) == Some(Writer::Atomic);
        let is_shared = is_atomic
            || (holders.is_shared && !holders.is_optional)
            || reaches
                .iter()
                .any(|it| !it.lead.holders.is_optional && it.lead.holders.is_shared);
        let [usual, other] = if is_shared {
            [Form::Shared, Form::Mutable]
        } else {
            [Form::Mutable, Form::Shared]
        };
        self.claim_written(&reaches, [Form::Before, usual, other], whole);
        self.watch_inputs(&reaches, syntax::range(whole));
        let is_known = reaches.iter().any(|it| it.lead.subject != Subject::Input);
        if !is_known && !is_possible {
            return;
        }
        let Target { group, site } = self.target(receiver, &reaches, false, call.method.span());
        let may_fail = Write::of(whole).is_none_or(|it| it.kind == Kind::Attempt)
            || (!is_known && self.scope.signatures.defines(&name));
        let is_simple = self.is_simple(receiver);
        let value = if is_simple {
            self.peeled(receiver)
        } else {
            format!("{RUNTIME}::peel!(&*__statecov_receiver).value")
        };
        let (mut before, after) = (
            see("Writing", &site, &value),
            see(
                if may_fail { "MaybeWritten" } else { "Written" },
                &site,
                &value,
            ),
        );
        // Other threads wait from the first look on, so it comes after all else that the call evaluates.
        if let Some(last) = call
            .args
            .last()
            .filter(|_| is_atomic && name != "fetch_update")
        {
            self.wrap(group, syntax::range(last), between("()", &before), None);
            before = "()".to_owned();
        }
        let [start, end] = match Writer::of(call) {
            Some(Writer::Option) if self.is_discarded(call) => {
                [format!("({{ {before};"), format!("; {after} }})")]
            }
            Some(Writer::Option) if name != "take_if" => {
                let again = format!(
                    "{RUNTIME}::machine::write::inserted(&mut {})",
                    syntax::text(receiver)
                );
                [format!("({{ {before};"), format!("; {after}; {again} }})")]
            }
            _ => between(&before, &after),
        };
        if is_simple {
            return self.wrap(group, syntax::range(whole), [start, end], None);
        }
        let is_temporary = place::base(receiver).is_none();
        let borrow = |form| {
            let borrow = if form == Form::Mutable || is_temporary {
                "&mut ("
            } else {
                "&("
            };
            [
                borrow.to_owned(),
                format!(") {{ __statecov_receiver => {start} (*__statecov_receiver)"),
            ]
        };
        self.plan.wrap(
            group,
            Layer::Half,
            syntax::range(whole),
            "(match",
            format!("{end} }})"),
        );
        self.wrap_outside(group, syntax::range(&call.receiver), borrow(usual))
            .second_try = (!is_temporary).then(|| borrow(other).into());
    }
}
