//! A call of a method that lends, and the texts that read a getter's state around the loan.

use std::ops::Range;

use proc_macro2::Span;

/// The variable that keeps a guard for as long as a `let` keeps the loan.
pub(super) const KEEPER: &str = "__statecov_loan";

pub(super) struct Loan {
    /// The statements that read the state before and after it, if the instance can be named again.
    pub looks: Option<[String; 2]>,
    /// What goes around the instance to make a guard, which reads the state now and when it is dropped.
    pub guard: [String; 2],
    /// The bytes of the instance.
    pub instance: Range<usize>,
    /// How many variables are in scope up to the instance's.
    pub variables: usize,
    pub at: Span,
    /// The bytes of the calls that start with the lender's.
    pub chain: Range<usize>,
    /// Whether the lender's call is the last of them.
    pub ends_chain: bool,
}

/// A way to read the state when a loan ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// After the chain of calls, whose value must borrow nothing.
    AtOnce,
    /// By a guard that lasts to the end of the statement.
    Temporary,
    /// By one in [`KEEPER`], which is dropped after the last use of the loan.
    Released,
    /// The same, dropped at the end of the block, after a loan that has a destructor.
    Kept,
}

impl Loan {
    /// The forms that may compile, the likeliest first. `value` is that of the `let` which has the loan, if one does.
    pub fn forms(&self, value: Option<&Range<usize>>) -> Vec<Form> {
        let can_look = self.looks.is_some() && !self.ends_chain;
        let is_bound = value == Some(&self.chain);
        let all = [
            (Form::AtOnce, can_look),
            (
                Form::Temporary,
                !(is_bound && (can_look || self.ends_chain)),
            ),
            (Form::Released, value.is_some()),
            (Form::Kept, value.is_some()),
        ];
        let possible = all.into_iter().filter(|(_, is_possible)| *is_possible);
        possible.map(|(form, _)| form).collect()
    }

    /// What goes around the instance.
    pub fn around_instance(&self, form: Form) -> [String; 2] {
        let [before, after] = &self.guard;
        match form {
            Form::AtOnce => Default::default(),
            Form::Temporary => [format!("(*{before}"), format!("{after})")],
            Form::Released | Form::Kept => {
                [format!("(**{KEEPER}.insert({before}"), format!("{after}))")]
            }
        }
    }
}
