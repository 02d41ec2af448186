//! How a case comes out.

use crate::data::Condition;
use crate::expr::{ExprError, Fault};
use crate::name;

/// Whether a case passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CaseVerdict {
    /// Every assertion came out as stated.
    Pass,
    /// An assertion did not.
    Fail(String),
    /// A step could not be carried out.
    Error(String),
}

impl From<ExprError> for CaseVerdict {
    fn from(error: ExprError) -> Self {
        Self::Error(format!("{}; {}", error.message, error.cure))
    }
}

pub(super) fn error<T>(message: String) -> Result<T, CaseVerdict> {
    Err(CaseVerdict::Error(message))
}

/// One condition of an assertion in words, and whether it holds.
pub(super) type Finding = (String, bool);

/// A condition that is undefined does not hold. One that has no value at all is an error.
pub(super) fn finding(words: String, result: Result<bool, Fault>) -> Result<Finding, CaseVerdict> {
    match result {
        Ok(holds) => Ok((words, holds)),
        Err(Fault::Undefined) => Ok((words + ", which is undefined,", false)),
        Err(fault) => error(format!("{words} has no value: {fault}")),
    }
}

/// The one condition with this name, or all if none is asked for.
pub(super) fn named(
    conditions: Vec<Condition>,
    wanted: Option<&str>,
) -> Result<Vec<Condition>, CaseVerdict> {
    let Some(wanted) = wanted else {
        return Ok(conditions);
    };
    let mut found = conditions.clone();
    found.retain(|condition| name::is_among(wanted, &condition.name));
    found.dedup_by(|a, b| a.predicate == b.predicate);
    match found.len() {
        1 => Ok(found),
        0 => error(format!(
            "no condition is called `{wanted}`{}",
            hint(
                wanted,
                conditions.iter().filter_map(|it| it.name.as_deref())
            )
        )),
        _ => error(format!(
            "several conditions are called `{wanted}`; write the state and a dot before it"
        )),
    }
}

pub(super) fn hint<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    name::nearest(wanted, names)
        .map(|near| format!("; did you mean `{near}`?"))
        .unwrap_or_default()
}
