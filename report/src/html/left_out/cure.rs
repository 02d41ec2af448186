//! What to do about each thing that is left out.
//!
//! A saved run holds reasons only as text, so each cure is found by a phrase of the reason.

/// The kind of prose that a trigger is when it names no event.
pub const TRIGGER: &str = "trigger";

pub const OF_CFG: &str = "To count them, run again with the `--features` or the target that they need, \
    save each run with `--save`, and join them with `report --merge`.";

/// Phrases, and the cure for a text that has any of them. The first match holds.
type Cures = &'static [(&'static [&'static str], &'static str)];

const UNMEASURED: Cures = &[
    (
        &["could not be parsed"],
        "If rustc accepts the file, report this to statecov. Until then, `--ignore-filename-regex` leaves it out.",
    ),
    (
        &["does not build here"],
        "`cargo build` says why. If it is for another target, add a run there, or leave it out with `--lib` or `--exclude`.",
    ),
    (
        &["spells its absolute path"],
        "Spell the path with literals, `concat!` and `env!`.",
    ),
    (
        &["defines make no steps"],
        "Write those methods in the impl itself, or have them call one that is.",
    ),
    (
        &["has no source probes", "this code has no probes"],
        "Move the code into a function, and call that from the macro.",
    ),
    (
        &["naked function"],
        "Nothing can measure it. Exclude it with a reason.",
    ),
    (
        &["decision has more than", "too many distinct vectors"],
        "Split the decision, by giving some of its conditions a `let` of their own.",
    ),
    (
        &["have no total without"],
        "Give the machine a `spec`, or list its states in `names`.",
    ),
    (
        &["transient state"],
        "Write a real state before the step returns, or take this one out of `transient`.",
    ),
    (
        &["could not be read"],
        "Keep the state where a step can read it, such as a field that is not locked or borrowed then.",
    ),
    (
        &["signal handlers"],
        "Block other signals while a handler runs.",
    ),
    (
        &["distinct states and events"],
        "Choose a `state` and an `event` with fewer values, or lower `depth`.",
    ),
    (
        &["ran at the same time"],
        "Add a test that makes these steps one at a time.",
    ),
    (
        &["too many different values"],
        "Spread these steps over several tests.",
    ),
    (
        &["several transitions"],
        "Make each transition a step of its own, or state the rule as a contract or an invariant.",
    ),
    (
        &["not checked", "not always checked"],
        "Add a test whose steps run to their end, and leave the instance there to be read.",
    ),
    (
        &["it is not known whether"],
        "Run the tests with `cargo statecov test` or `nextest`, which see their results.",
    ),
    (
        &["has debug info for a line"],
        "Add a test that uses the package, and build without `--remap-path-prefix`.",
    ),
    (
        &["could not record"],
        "See that the disk has room, and that every process can write to the target folder.",
    ),
    (
        &[
            "cut short",
            "is damaged",
            "this version of statecov",
            "probes are lost",
        ],
        "Run `cargo statecov clean`, and then the tests again.",
    ),
];

const WARNINGS: Cures = &[
    (&["no longer needed"], "Remove the marker."),
    (
        &["does not apply", "has no START"],
        "Correct the marker, or remove it.",
    ),
    (
        &["did not need the allowance"],
        "Remove the entry from statecov.toml, unless tests outside this run need it.",
    ),
    (
        &["what history held"],
        "Add a short test that leaves the composite and comes back to it.",
    ),
    (
        &["has no states for part of"],
        "Tie those states to the code's with `aliases`.",
    ),
    (
        &["only its guard tells it"],
        "Declare the guard's variables in `[machine.variables]`.",
    ),
    (
        &["has no call stack"],
        "Keep the test programs and their debug info until the report is made.",
    ),
];

fn find(cures: Cures, text: &str) -> Option<&'static str> {
    for (phrases, cure) in cures {
        if phrases.iter().any(|phrase| text.contains(phrase)) {
            return Some(cure);
        }
    }
    None
}

pub fn of_unmeasured(reason: &str) -> &'static str {
    find(UNMEASURED, reason).unwrap_or(
        "This may be a fault of statecov: report it, with what `STATECOV_LOG=debug` prints in a clean build.",
    )
}

pub fn of_warning(message: &str) -> &'static str {
    find(WARNINGS, message).unwrap_or("Correct what the warning names.")
}

/// `kind` is [`TRIGGER`], or what the model calls the prose.
pub fn of_prose(kind: &str) -> &'static str {
    match kind {
        TRIGGER => {
            "It allows any event. Name a method or an event instead, or tie it to some with `triggers`."
        }
        "time event" => "Give the machine a `clock`.",
        _ => "Write it in terms of variables, and declare them in `[machine.variables]`.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_cause_chooses_the_cure() {
        let reason =
            "3 steps `A -> B : go` were not checked: too many different values came before";
        assert_eq!(
            of_unmeasured(reason),
            "Spread these steps over several tests."
        );
        assert!(
            of_unmeasured("the probe for a statement does not compile: E0499")
                .contains("report it")
        );
    }
}
