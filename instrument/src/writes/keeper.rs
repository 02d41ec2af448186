//! A guard that reads a getter's state however a loan ends. It borrows the instance, so it goes only where nothing else uses that.

use std::ops::Range;

use quote::ToTokens;
use statecov_analysis::syntax;
use syn::{Expr, Stmt};

use super::loan::{Loan, is_value, value_of};
use super::walker::{Walker, between};
use crate::edit::{GroupId, Purpose};
use crate::names::RUNTIME;

/// The variable that keeps a guard for as long as a `let` keeps the loan.
const KEEPER: &str = "__statecov_loan";

/// A way to read the state when a loan ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// With no guard, after the chain of calls, whose value must borrow nothing.
    AtOnce,
    /// By a guard that lasts to the end of the statement.
    Temporary,
    /// By one in [`KEEPER`], which is dropped after the last use of the loan.
    Released,
    /// The same, dropped at the end of the block, after a loan that has a destructor.
    Kept,
}

fn possible<const N: usize>(all: [(Form, bool); N]) -> Vec<Form> {
    let possible = all.into_iter().filter(|(_, is_possible)| *is_possible);
    possible.map(|(form, _)| form).collect()
}

impl Walker<'_> {
    /// Plans the probes of a loan that ends with its expression, which lies in this code.
    pub(super) fn watch_chain(&mut self, loan: &Loan, code: impl ToTokens) {
        let forms = possible([
            (Form::AtOnce, loan.looks.is_some()),
            (Form::Temporary, !loan.lender.is_used_in(code)),
        ]);
        if forms.is_empty() {
            return self.list_loan(
                loan.at,
                "the state cannot be read after this loan; put the instance in a variable",
            );
        }
        let group = self.group(Purpose::Sample, loan.at);
        self.watch_in(group, loan, &forms);
    }

    /// Plans a guard for a loan that the first statement makes, and the one at `last` uses last. False if none fits.
    pub(super) fn guard_loan(&mut self, loan: &Loan, statements: &[Stmt], last: usize) -> bool {
        let is_free = |code: &[Stmt]| !code.iter().any(|it| loan.lender.is_used_in(it));
        let value = value_of(&statements[0]);
        let is_whole = |value: &Range<usize>| *value == (loan.chain.start..loan.end);
        // A loop has its iterator for as long as it would have the guard.
        let is_looped = matches!(&statements[0], Stmt::Expr(Expr::ForLoop(it), _) if loan.ends_chain && is_whole(&syntax::range(&it.expr)));
        let can_look = loan.looks.is_some() && !loan.ends_chain;
        let is_bound = value.as_ref().is_some_and(is_whole) && (can_look || loan.ends_chain);
        let forms = possible([
            (Form::AtOnce, can_look),
            (
                Form::Temporary,
                is_looped || (!is_bound && is_free(&statements[..1])),
            ),
            (
                Form::Released,
                value.is_some() && is_free(&statements[..=last]),
            ),
            (Form::Kept, value.is_some() && is_free(statements)),
        ]);
        let [Some(start), Some(end)] = [0, last].map(|at| syntax::statement(&statements[at]))
        else {
            return false;
        };
        if forms.iter().all(|&it| it == Form::AtOnce) {
            return false;
        }
        let group = self.group(Purpose::Sample, loan.at);
        self.watch_in(group, loan, &forms);
        self.wrap_forms(group, start.range, &forms, |form| match form {
            Form::Released | Form::Kept => [
                format!("let mut {KEEPER} = {RUNTIME}::None;"),
                String::new(),
            ],
            _ => Default::default(),
        });
        self.wrap_forms(group, end.range, &forms, |form| match form {
            Form::Released if is_value(statements, last) => {
                between("()", &format!("{{ {KEEPER}; }}"))
            }
            Form::Released => [String::new(), format!("; {{ {KEEPER}; }}")],
            _ => Default::default(),
        });
        true
    }

    /// Plans the probes at the place of a loan.
    fn watch_in(&mut self, group: GroupId, loan: &Loan, forms: &[Form]) {
        self.wrap_forms(group, loan.chain.clone(), forms, |form| match &loan.looks {
            Some([before, after]) if form == Form::AtOnce => between(before, after),
            _ => Default::default(),
        });
        let [before, after] = &loan.guard;
        let around = |form| match form {
            Form::AtOnce => Default::default(),
            Form::Temporary => [format!("(*{before}"), format!("{after})")],
            Form::Released | Form::Kept => {
                [format!("(**{KEEPER}.insert({before}"), format!("{after}))")]
            }
        };
        self.wrap_outside(group, loan.instance.clone(), around(forms[0]))
            .second_try = forms.get(1).map(|&it| around(it).into());
    }

    /// Puts the text of the first form around a range, with that of the next as its second try.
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
}
