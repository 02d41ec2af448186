//! The probe map: what each counter of a file stands for.
//!
//! Counters are shared. The first statement of a branch, say, reads the same [`Slot`] as the branch.

use std::ops::Range;

use serde::{Deserialize, Serialize};
pub use statecov_analysis::operands::Operands;
pub use statecov_analysis::position::{Position, Span};

/// One counter, numbered within its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u32);

impl Slot {
    /// The slot that lies `offset` after this one.
    pub fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

/// A position in [`FileMap::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(pub u32);

/// A position in [`FileMap::decisions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DecisionId(pub u32);

/// Code that `cfg` keeps or removes as a whole. Only the compiler knows which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Region(pub u64);

/// What every measured thing has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// Where it stands, without its attributes.
    pub span: Span,
    /// The named function around it. A closure in a `const` or `static` has none.
    pub function: Option<FunctionId>,
    /// It exists only if a build kept this region.
    pub region: Region,
}

/// All that is measured in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileMap {
    /// How the probes' numbers map to slots.
    pub blocks: Vec<Block>,
    /// Named functions with a body.
    pub functions: Vec<Function>,
    /// Whatever else makes a line executable.
    pub statements: Vec<Statement>,
    /// Places where control goes one of several ways.
    pub branches: Vec<Branch>,
    /// Boolean expressions that steer control or join conditions.
    pub decisions: Vec<Decision>,
    /// Uses of `<`, `<=`, `>`, `>=`, `==` and `!=`.
    pub comparisons: Vec<Comparison>,
    /// Code that has no probes.
    pub gaps: Vec<Gap>,
}

impl FileMap {
    /// The number of the probe that counts in a slot.
    pub fn probe(&self, slot: Slot) -> Option<u64> {
        let block = self.blocks.iter().find(|it| it.slots.contains(&slot.0))?;
        Some(block.key + u64::from(slot.0 - block.slots.start))
    }

    /// The regions that tell the values of `cfg!` conditions.
    pub fn cfg_regions(&self) -> impl Iterator<Item = Region> {
        let conditions = self.decisions.iter().flat_map(|it| &it.conditions);
        let pairs = conditions.filter_map(|it| match it.value {
            Some(FixedValue::Configured(regions)) => Some(regions),
            _ => None,
        });
        pairs.flatten()
    }

    /// The slot in which the probe with this number counts, if it is in this file.
    pub fn slot(&self, probe: u64) -> Option<Slot> {
        self.blocks.iter().find_map(|block| block.slot(probe))
    }
}

/// The counters of one outermost function. Probe number `key + n` counts in slot `slots.start + n`.
///
/// The key is a hash of the function's path and text, so an edit elsewhere recompiles nothing here, and
/// data from other source matches no key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// A probe's number with its low [`Block::OFFSET_BITS`] zero, plus a spread: see [`Block::owner`].
    pub key: u64,
    /// Its slots.
    pub slots: Range<u32>,
}

impl Block {
    /// How many low bits of a probe's number may differ within a block.
    pub const OFFSET_BITS: u32 = 22;

    /// The slot in which the probe with this number counts, if it is one of this block's.
    pub fn slot(&self, probe: u64) -> Option<Slot> {
        let offset = u32::try_from(probe.checked_sub(self.key)?).ok()?;
        (offset < self.slots.end - self.slots.start).then(|| Slot(self.slots.start).plus(offset))
    }

    /// The part of a probe's number, or of a key, that all the probes of one block share.
    pub fn owner(probe: u64) -> u64 {
        probe >> Self::OFFSET_BITS
    }
}

/// A named function. Its site starts at its signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Where it is.
    pub site: Site,
    /// Its name within the file, such as `Socket::abort`, `<Socket as Write>::write_str` or `inner::parse`.
    pub name: String,
    /// In a trait's impl with generic arguments, which the name lacks: the words of its types, as in `io Error for Fault`.
    #[serde(default)]
    pub impl_types: String,
    /// Counts its calls.
    pub slot: Slot,
}

/// Something that makes its first line executable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// Where it is.
    pub site: Site,
    /// What it is.
    pub kind: StatementKind,
    /// Counts how often it started.
    pub slot: Slot,
}

/// The kinds of [`Statement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatementKind {
    /// A statement, a tail expression, or the body of an arm or closure. Only these are `statements`.
    Statement,
    /// A match arm.
    Arm,
    /// A condition that starts a line.
    Condition,
    /// An `unreachable!()`, or an arm that is nothing else. It is in no total.
    Unreachable,
}

/// A place where control goes one of several ways.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    /// The condition, the scrutinee, the iterator or the `?`.
    pub site: Site,
    /// What it is.
    pub kind: BranchKind,
    /// The ways: true then false, into the body then exhausted, onward then early return, or the arms.
    pub ways: Vec<Way>,
}

/// The kinds of [`Branch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BranchKind {
    /// `if`, with or without `let`.
    If,
    /// `while`, with or without `let`.
    While,
    /// `for`.
    For,
    /// A `match` of more than one arm.
    Match,
    /// An arm's guard.
    Guard,
    /// `let ... else`.
    LetElse,
    /// `?`.
    Try,
    /// The arms that a macro is given, of which it runs one. The site of each is its body.
    MacroArms,
}

/// One way out of a [`Branch`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Way {
    /// An arm's pattern, or the block that this way leads to; otherwise the branch's own site.
    pub site: Site,
    /// How often it was taken.
    pub count: WayCount,
    /// Whether it leads straight to `unreachable!()`, which keeps it out of the totals.
    pub unreachable: bool,
}

/// Where the count of a [`Way`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WayCount {
    /// In a counter.
    Slot(Slot),
    /// It is the sum of a decision's vectors that have this outcome.
    Outcome(DecisionId, bool),
}

/// A boolean expression. The sum of its vectors also counts for the line of its first condition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Where it is.
    pub site: Site,
    /// Its conditions, in the order of evaluation.
    pub conditions: Vec<Condition>,
    /// How they are joined.
    pub logic: Logic,
    /// Where its vectors are counted.
    pub vectors: Vectors,
}

impl Decision {
    /// The most conditions that a decision may have and be measured.
    pub const MAX_CONDITIONS: usize = 63;
}

/// A leaf of a decision. A `!` before a leaf is part of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// Where it is.
    pub span: Span,
    /// Its source on one line.
    pub text: String,
    /// A literal or `cfg!`: it has a bit in the vectors, but is in no total and cannot be flipped.
    pub constant: bool,
    /// The value of a constant one. The runs of statecov 0.1.0 lack it.
    #[serde(default)]
    pub value: Option<FixedValue>,
}

/// The value of a condition that no test can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FixedValue {
    /// It is written out.
    Literal(bool),
    /// It is a `cfg!`. A build keeps the first region if it is false there, and the second if it is true.
    Configured([Region; 2]),
}

/// The shape of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Logic {
    /// A position in [`Decision::conditions`].
    Condition(u8),
    /// `!`.
    Not(Box<Logic>),
    /// Two operands.
    Join(Connective, Box<Logic>, Box<Logic>),
}

/// What joins two operands of a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Connective {
    /// `&&`.
    And,
    /// `||`.
    Or,
    /// `&`.
    EagerAnd,
    /// `|`.
    EagerOr,
    /// `^`.
    Xor,
}

/// One evaluation of a decision: bit `n` is set if condition `n` was evaluated and true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Vector(pub u64);

/// Where a decision's vectors are counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vectors {
    /// Each possible vector has a counter.
    Listed(Vec<(Vector, Slot)>),
    /// Vector `v` counts in `slot.plus(v)` if `v < DIRECT`, where `min(2^conditions, DIRECT)` slots are
    /// set aside. A larger one comes in the run data as this slot with the vector beside it.
    Indexed(Slot),
}

impl Vectors {
    /// See [`Vectors::Indexed`].
    pub const DIRECT: u64 = 32;
}

/// One use of a relational operator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// Where it is.
    pub site: Site,
    /// Its source on one line.
    pub text: String,
    /// The operator.
    pub operator: Operator,
    /// Where `true` and `false` are counted.
    pub outcomes: Outcomes,
    /// Three slots: left minus right was -1, 0 and +1, or for floats just below, equal and just above.
    /// Each unit names the operands' type under the first. None if the operands cannot be numbers.
    pub boundary: Option<Slot>,
    /// An operand that is an integer, byte or character literal, or a limit such as `u8::MAX`.
    pub literal: Option<(Side, i128)>,
    /// Those of -1, 0 and +1 that a mask or a remainder keeps left minus right from being.
    #[serde(default)]
    pub ruled_out: Vec<i8>,
    /// Only in the runs of statecov 0.1.0, which know the types of only those comparisons that ran.
    #[serde(default)]
    pub guess: Option<Guess>,
}

/// What statecov 0.1.0 read in the source of a comparison's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guess {
    /// Their type.
    Known(Operands),
    /// Integers of some type.
    Integer,
    /// Nothing.
    Unknown,
}

/// A relational operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
}

/// One of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Before the operator.
    Left,
    /// After the operator.
    Right,
}

/// Where a comparison's `true` and `false` are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcomes {
    /// False in this slot and true in the next.
    Slots(Slot),
    /// It is a condition, or the negation of one.
    Condition {
        /// The decision.
        decision: DecisionId,
        /// The position in its conditions.
        index: u8,
        /// Whether the condition is `!(comparison)`.
        negated: bool,
    },
}

/// Code that has no probes, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// Where it is.
    pub span: Span,
    /// It matters only if a build kept this region. None stands for the file itself.
    pub region: Option<Region>,
    /// Why it has none.
    pub kind: GapKind,
}

/// Why code has no probes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GapKind {
    /// Code in the body of the `macro_rules!` with this name could not be read.
    MacroBody(String),
    /// The same for the arguments of the macro with this name.
    MacroArguments(String),
    /// A naked function can hold only its assembly.
    Naked,
    /// A decision has more than [`Decision::MAX_CONDITIONS`] conditions.
    TooManyConditions,
}

impl std::fmt::Display for GapKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::MacroBody(name) => write!(f, "the body of macro `{name}!` has no source probes"),
            Self::MacroArguments(name) => {
                write!(f, "code passed to macro `{name}!` has no source probes")
            }
            Self::Naked => f.write_str("a naked function can hold no probe"),
            Self::TooManyConditions => {
                write!(
                    f,
                    "the decision has more than {} conditions",
                    Decision::MAX_CONDITIONS
                )
            }
        }
    }
}
