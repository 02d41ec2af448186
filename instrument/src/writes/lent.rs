//! A borrow that a step gives out, where a getter works out the state. No write through it can be told by its address.

use std::ops::Range;

use statecov_analysis::exits::Exits;
use statecov_analysis::guess::Guess;
use statecov_analysis::{place, syntax};
use syn::{Expr, ReturnType, Stmt, Type};

use super::lead::Subject;
use super::loan::{Form, KEEPER, Loan};
use super::walker::{SAMPLING, Walker, between, see};
use crate::edit::{GroupId, Purpose};
use crate::names::RUNTIME;

impl Walker<'_> {
    /// Notes a call of a method that lends.
    pub(super) fn note_loan(&mut self, call: &Expr, instance: &Expr, method: &str) {
        if !self.leads.lenders.contains(method) {
            return;
        }
        let context = &self.context;
        let of = self.scope.of(instance);
        let lender = match &of {
            Some(Guess::Own(owner)) => self.scope.signatures.method(owner, method),
            _ => None,
        };
        let result = lender.map(|it| &it.0.signature.output);
        // What a test writes through a plain reference is set-up. An iterator or a guard does the machine's own work.
        let is_plain =
            matches!(result, Some(ReturnType::Type(_, of)) if matches!(**of, Type::Reference(_)));
        let mut leads = self.leads.all.iter();
        let lead = leads
            .find(|it| it.subject == Subject::Input && !it.is_fragile && it.is_of(of.as_ref()));
        let may_change = self.scope.signatures.may_change_receiver(method) != Some(false);
        let Some(lead) = lead.filter(|_| may_change && !(is_plain && context.is_test)) else {
            return;
        };
        let at = syntax::first(instance);
        if context.is_constant || context.may_be_quoted {
            let group = self.group(Purpose::Sample, at);
            self.plan.groups[group.0].unusable =
                Some("the state cannot be read after a loan in a `const fn` or in this macro");
            return;
        }
        let position = self.scope.position(place::start(instance));
        let site = self.site_of_callee(at, method);
        let looks = position.filter(|_| self.is_simple(instance)).map(|_| {
            let [before, after] = SAMPLING.map(|action| see(action, &site, &self.peeled(instance)));
            [
                format!("{{ {} {before} }}", self.claim_instance(lead, instance)),
                after,
            ]
        });
        self.loans.push(Loan {
            looks,
            guard: self.guard_instance(lead, instance, &site),
            instance: syntax::range(instance),
            variables: position.map_or(0, |it| it + 1),
            ends_chain: syntax::range(call).end == self.chain.end,
            // A `?` at its end may leave before the state is read.
            chain: self.chain.start
                ..self.chain.start
                    + self.source.text[self.chain.clone()]
                        .trim_end_matches('?')
                        .len(),
            at,
        });
    }

    /// Plans the probes of a loan that ends with its expression.
    pub(super) fn watch_chain(&mut self, loan: &Loan) {
        let group = self.group(Purpose::Sample, loan.at);
        self.watch_in(group, loan, &loan.forms(None));
    }

    /// Plans the probes at the place of a loan, in its first two forms.
    fn watch_in(&mut self, group: GroupId, loan: &Loan, forms: &[Form]) {
        let around_chain = |form| match &loan.looks {
            Some([before, after]) if form == Form::AtOnce => between(before, after),
            _ => Default::default(),
        };
        self.wrap_forms(group, loan.chain.clone(), forms, around_chain);
        let [before, after] = loan.around_instance(forms[0]);
        self.wrap_outside(group, loan.instance.clone(), [before, after])
            .second_try = forms.get(1).map(|&it| loan.around_instance(it).into());
    }

    fn wrap_forms(
        &mut self,
        group: GroupId,
        range: Range<usize>,
        forms: &[Form],
        text: impl Fn(Form) -> [String; 2],
    ) {
        self.wrap(
            group,
            range,
            text(forms[0]),
            forms.get(1).copied().map(&text),
        );
    }

    /// Plans a guard for a loan that these statements use, which reads the state however they are left.
    fn guard_loan(&mut self, loan: &Loan, statements: &[Stmt], value: Option<&Range<usize>>) {
        let (group, forms) = (self.group(Purpose::Sample, loan.at), loan.forms(value));
        self.watch_in(group, loan, &forms);
        let parts =
            |it: Option<&Stmt>| it.and_then(syntax::statement).map(|it| (it.range, it.open));
        let (Some((start, _)), Some((end, is_open))) =
            (parts(statements.first()), parts(statements.last()))
        else {
            return;
        };
        let is_value = is_open
            && !matches!(
                statements.last(),
                Some(Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), _))
            );
        self.wrap_forms(group, start, &forms, |form| match form {
            Form::Released | Form::Kept => [
                format!("let mut {KEEPER} = {RUNTIME}::None;"),
                String::new(),
            ],
            _ => Default::default(),
        });
        self.wrap_forms(group, end.clone(), &forms, |form| match form {
            Form::Released if is_value => between("()", &format!("{{ {KEEPER}; }}")),
            Form::Released => [String::new(), format!("; {{ {KEEPER}; }}")],
            _ => Default::default(),
        });
    }

    /// Plans the probes of the loans that the first of these statements makes. They end with it, or with the last that uses its variables.
    pub(super) fn watch_loans(&mut self, loans: Vec<Loan>, variables: usize, statements: &[Stmt]) {
        let names = match &statements[0] {
            Stmt::Local(it) => syntax::bound_names(&it.pat),
            _ => Vec::new(),
        };
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let last = statements
            .iter()
            .rposition(|it| syntax::has_word(it, &names));
        let last = last.unwrap_or(0);
        let (Some(start), Some(end)) = (
            syntax::statement(&statements[0]),
            syntax::statement(&statements[last]),
        ) else {
            return;
        };
        let value = match &statements[0] {
            Stmt::Local(it) => it.init.as_ref().map(|it| syntax::range(&it.expr)),
            _ => None,
        };
        for loan in loans {
            if loan.variables > variables {
                self.watch_chain(&loan);
                continue;
            }
            let used_in = &statements[..=last];
            let is_left = Exits::leave_after(used_in, loan.chain.end);
            let Some([before, after]) = loan.looks.as_ref().filter(|_| !is_left) else {
                self.guard_loan(&loan, used_in, value.as_ref());
                continue;
            };
            let look_after = |statement: &syntax::Statement, at: usize| match &statements[at] {
                Stmt::Expr(value, None)
                    if at + 1 == statements.len()
                        && !matches!(value, Expr::ForLoop(_) | Expr::While(_)) =>
                {
                    (syntax::range(value), between("()", after))
                }
                _ => {
                    let conditions = syntax::conditions(statement.attributes);
                    let closing = format!("; {conditions}{{ {after} }};");
                    (statement.range.clone(), [String::new(), closing])
                }
            };
            // The first try reads the state at once, and does not compile if the loan goes on.
            let group = self.group(Purpose::Sample, loan.at);
            let opening = [
                format!("{}{before};", syntax::conditions(start.attributes)),
                String::new(),
            ];
            if last > 0
                && value
                    .as_ref()
                    .is_some_and(|it| it.start != loan.chain.start)
            {
                let (range, at_once) = look_after(&start, 0);
                self.wrap(group, start.range.clone(), opening, None);
                self.wrap(group, range, at_once, Some(Default::default()));
            } else {
                self.wrap(
                    group,
                    start.range.clone(),
                    Default::default(),
                    Some(opening),
                );
                self.wrap(
                    group,
                    loan.chain.clone(),
                    between(before, after),
                    Some(Default::default()),
                );
            }
            let (range, later) = look_after(&end, last);
            self.wrap(group, range, Default::default(), Some(later));
        }
    }
}
