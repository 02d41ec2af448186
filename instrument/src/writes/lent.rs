//! A borrow that a step gives out, where a getter works out the state. No write through it can be told by its address.

use proc_macro2::Span;
use statecov_analysis::exits::Exits;
use statecov_analysis::guess::Guess;
use statecov_analysis::syntax;
use syn::visit::Visit;
use syn::{Expr, ReturnType, Stmt, Type};

use super::lead::Subject;
use super::walker::{Loan, SAMPLING, Walker, between, see};
use crate::edit::Purpose;

impl Walker<'_> {
    /// Notes a call of a method that lends.
    pub(super) fn note_loan(&mut self, call: &Expr, instance: &Expr, method: &str) {
        if !self.leads.lenders.contains(method) {
            return;
        }
        let context = &self.context;
        let can_look = !context.is_constant && !context.may_be_quoted && self.is_simple(instance);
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
        let position = self
            .scope
            .position(statecov_analysis::place::start(instance));
        let may_change = self.scope.signatures.may_change_receiver(method) != Some(false);
        let Some(lead) = lead.filter(|_| may_change && !(is_plain && context.is_test)) else {
            return;
        };
        let at = syntax::first(instance);
        let Some(position) = position.filter(|_| can_look) else {
            return self.list_loan(
                at,
                "the state cannot be read after this loan; put the instance in a variable",
            );
        };
        let (site, value) = (self.site_of_callee(at, method), self.peeled(instance));
        let [before, after] = SAMPLING.map(|action| see(action, &site, &value));
        self.loans.push(Loan {
            before: format!("{{ {} {before} }}", self.claim_instance(lead, instance)),
            after,
            variables: position + 1,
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

    fn list_loan(&mut self, at: Span, reason: &'static str) {
        let group = self.group(Purpose::Sample, at);
        self.plan.groups[group.0].unusable = Some(reason);
    }

    /// Plans the probes of a loan whose instance is out of scope after the statement.
    pub(super) fn watch_chain(&mut self, loan: &Loan) {
        let group = self.group(Purpose::Sample, loan.at);
        self.wrap(
            group,
            loan.chain.clone(),
            between(&loan.before, &loan.after),
            None,
        );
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
            let lent_to = match &statements[0] {
                Stmt::Expr(Expr::ForLoop(it), _) if syntax::range(&it.expr) == loan.chain => {
                    &it.body.stmts[..]
                }
                _ if loan.ends_chain && value.as_ref() == Some(&loan.chain) => {
                    &statements[1..=last]
                }
                _ => &[],
            };
            let mut exits = Exits::default();
            lent_to.iter().for_each(|it| exits.visit_stmt(it));
            if exits.tries || !exits.returns.is_empty() {
                self.list_loan(
                    loan.at,
                    "the state is not read if a `?` or a `return` ends this loan",
                );
            }
            let look_after = |statement: &syntax::Statement, at: usize| match &statements[at] {
                Stmt::Expr(value, None)
                    if at + 1 == statements.len()
                        && !matches!(value, Expr::ForLoop(_) | Expr::While(_)) =>
                {
                    (syntax::range(value), between("()", &loan.after))
                }
                _ => {
                    let conditions = syntax::conditions(statement.attributes);
                    let closing = format!("; {conditions}{{ {} }};", loan.after);
                    (statement.range.clone(), [String::new(), closing])
                }
            };
            // The first try reads the state at once, and does not compile if the loan goes on.
            let group = self.group(Purpose::Sample, loan.at);
            let opening = [
                format!("{}{};", syntax::conditions(start.attributes), loan.before),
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
                    between(&loan.before, &loan.after),
                    Some(Default::default()),
                );
            }
            let (range, later) = look_after(&end, last);
            self.wrap(group, range, Default::default(), Some(later));
        }
    }
}
