//! Where statements can be put.

use std::ops::Range;

use statecov_analysis::syntax;
use syn::{Block, Expr};

use crate::edit::{GroupId, Layer, Plan};

/// The head of a body, or the end of a statement.
#[derive(Clone)]
pub(crate) struct Spot {
    range: Range<usize>,
    /// What goes before the statements, between them and the range, and after the range.
    around: [String; 3],
    follows: bool,
}

impl Spot {
    pub fn head(range: Range<usize>) -> Self {
        Self {
            range,
            around: Default::default(),
            follows: false,
        }
    }

    pub fn of_block(block: &Block, owner: &[syn::Attribute]) -> Self {
        Self::head(syntax::interior(block, owner))
    }

    pub fn of_body(body: &Expr) -> Self {
        let (range, around) = syntax::head(body);
        Self {
            range,
            around: around.map(str::to_owned),
            follows: false,
        }
    }

    pub fn after(statement: &syntax::Statement) -> Self {
        let around = [
            syntax::conditions(statement.attributes),
            String::new(),
            String::new(),
        ];
        Self {
            range: statement.range.clone(),
            around,
            follows: true,
        }
    }

    /// Puts one statement there, given without its semicolon.
    pub fn insert(self, plan: &mut Plan, group: GroupId, statement: &str) {
        self.insert_at(Layer::Step, plan, group, statement);
    }

    /// The same for a guard that the body's other probes need.
    pub fn open(self, plan: &mut Plan, group: GroupId, statement: &str) {
        self.insert_at(Layer::Call, plan, group, statement);
    }

    /// The same before even the counter of a macro's argument.
    pub fn precede(self, plan: &mut Plan, group: GroupId, statement: &str) {
        self.insert_at(Layer::Receiver, plan, group, statement);
    }

    fn insert_at(self, layer: Layer, plan: &mut Plan, group: GroupId, statement: &str) {
        let [open, inner, close] = self.around;
        if self.follows {
            plan.wrap(
                group,
                Layer::Write,
                self.range,
                "",
                format!("{open}{{ {statement} }};"),
            );
        } else {
            plan.wrap(
                group,
                layer,
                self.range,
                format!("{open}{statement}; {inner}"),
                close,
            );
        }
    }
}
