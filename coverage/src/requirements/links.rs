//! Finds what a requirement's links stand for.

use statecov_model::expr::ExprError;
use statecov_model::pattern::{self, WrittenArrow};
use statecov_model::{ArrowId, Problem, SpecError, Trigger, name};
use wildmatch::WildMatch;

use super::{LinkKind, Requirement, RequirementGoal};
use crate::{Coverage, MachineCoverage, TestId};

/// The goals of a requirement's own links, each with all the tests that met it, passing or not.
/// A link that names nothing is an unmet goal, and a fault.
pub(super) fn goals(
    requirement: &Requirement,
    coverage: &Coverage,
) -> (Vec<RequirementGoal>, Vec<SpecError>) {
    let refuse = |error: ExprError| {
        let message = format!("requirement `{}`: {}", requirement.id, error.message);
        SpecError::new(Problem::Reference, &requirement.place, message, error.cure)
    };
    let is_meant = |machine: &&MachineCoverage| {
        requirement
            .machine
            .as_ref()
            .is_none_or(|it| name::same(it, &machine.name))
    };
    let machines: Vec<&MachineCoverage> = coverage.machines.iter().filter(is_meant).collect();
    let mut goals = Vec::new();
    let mut faults = Vec::new();
    for (kind, written) in &requirement.links {
        goals.extend(match kind {
            LinkKind::Test => tests(coverage, written),
            // Only a simulation knows them, so in any other run one is a goal like a test that did not run.
            LinkKind::Signal if machines.iter().all(|it| it.simulations.is_empty()) => {
                vec![unmet(*kind, written)]
            }
            _ => in_one_machine(coverage, &machines, *kind, written).unwrap_or_else(|error| {
                faults.push(refuse(error));
                vec![unmet(*kind, written)]
            }),
        });
    }
    (goals, faults)
}

fn unmet(kind: LinkKind, written: &str) -> RequirementGoal {
    RequirementGoal {
        kind,
        machine: None,
        name: written.to_owned(),
        tests: Vec::new(),
    }
}

/// A test may be named in full or without its leading modules. One that did not run is an unmet goal.
fn tests(coverage: &Coverage, written: &str) -> Vec<RequirementGoal> {
    let pattern = WildMatch::new(written);
    let fits = |test: &str| {
        pattern.matches(test)
            || test
                .match_indices("::")
                .any(|(at, _)| pattern.matches(&test[at + 2..]))
    };
    let goal = |name: &str, tests| RequirementGoal {
        kind: LinkKind::Test,
        machine: None,
        name: name.to_owned(),
        tests,
    };
    let found = coverage
        .tests
        .iter()
        .enumerate()
        .filter(|(_, test)| fits(test));
    let mut found: Vec<RequirementGoal> = found
        .map(|(position, test)| goal(test, vec![TestId(position)]))
        .collect();
    // A program's name may stand before a test's, and an attribute may have made a module of it.
    let ran = Vec::from_iter(
        found
            .iter()
            .map(|it| format!("::{}::", it.name.replace("r#", ""))),
    );
    let has_run = |test: &String| {
        let part = format!("::{test}::");
        ran.iter().any(|it| it.ends_with(&part))
            || coverage.tests.iter().any(|it| it.starts_with(&part[2..]))
    };
    let unrun = coverage
        .built_tests
        .iter()
        .filter(|it| fits(it) && !has_run(it));
    found.extend(unrun.map(|it| goal(it, Vec::new())));
    if found.is_empty() {
        vec![goal(written, Vec::new())]
    } else {
        found
    }
}

fn in_one_machine(
    coverage: &Coverage,
    machines: &[&MachineCoverage],
    kind: LinkKind,
    written: &str,
) -> Result<Vec<RequirementGoal>, ExprError> {
    let results = machines.iter().map(|machine| {
        let found = match kind {
            LinkKind::State => states(machine, written),
            LinkKind::Arrow => arrows(machine, written),
            LinkKind::Signal => signals(coverage, machine, written),
            _ => event(machine, written),
        };
        let goal = |(name, tests)| RequirementGoal {
            kind,
            machine: Some(machine.name.clone()),
            name,
            tests,
        };
        found.map(|found| found.into_iter().map(goal).collect::<Vec<_>>())
    });
    let (mut found, mut errors): (Vec<_>, Vec<_>) = itertools::Itertools::partition_result(results);
    match (found.pop(), found.is_empty(), errors.pop()) {
        (Some(goals), true, _) => Ok(goals),
        (Some(_), false, _) => Err(ExprError::new(
            format!("several machines have the {kind} `{written}`"),
            "say which, under `machine`",
        )),
        (None, _, Some(only)) if errors.is_empty() => Err(only),
        (None, ..) => Err(ExprError::new(
            format!("no machine of this run has the {kind} `{written}`"),
            "check it, and `machine`",
        )),
    }
}

type Found = Result<Vec<(String, Vec<TestId>)>, ExprError>;

fn states(machine: &MachineCoverage, written: &str) -> Found {
    let in_code = || {
        let state = &machine.states[machine.find_state(written)?];
        Some(vec![(state.name.clone(), state.tests.clone())])
    };
    let Some(spec) = &machine.spec else {
        // Code whose states cannot be listed may have one that no test reached.
        let unlisted = machine
            .observed
            .code
            .states
            .is_empty()
            .then(|| vec![(written.to_owned(), Vec::new())]);
        return in_code()
            .or(unlisted)
            .ok_or_else(|| unknown("state", written, &machine.observed.code.states));
    };
    let drawn = |id: statecov_model::StateId| {
        let names = &machine.conformance.states[id.index()].code_states;
        let resting = machine
            .states
            .iter()
            .filter(|state| names.contains(&state.name))
            .map(|state| &state.tests);
        let entering = machine
            .arrows
            .iter()
            .filter(|arrow| spec.model[arrow.id].to == id)
            .map(|arrow| &arrow.tests);
        (
            spec.model.path(id),
            resting.chain(entering).flatten().copied().collect(),
        )
    };
    pattern::states(&spec.model, written)
        .map(|ids| ids.into_iter().map(drawn).collect())
        .or_else(|error| in_code().ok_or(error))
}

fn arrows(machine: &MachineCoverage, written: &str) -> Found {
    let no_spec = || {
        ExprError::new(
            format!("`{written}` is an arrow, and the machine has no spec"),
            "give it a `spec`",
        )
    };
    let model = &machine.spec.as_ref().ok_or_else(no_spec)?.model;
    let ids = pattern::arrows(model, written)?;
    let trigger = Trigger::new(WrittenArrow::parse(written).map_or("", |it| it.label));
    let is_meant = |event: &str| name::same(event, trigger.name());
    let goal = |id: ArrowId| {
        let arrow = &machine.arrows[id.index()];
        let mut tests = arrow.tests.clone();
        // Of an arrow's several triggers, only the one that is named counts.
        if model[id].label.triggers.len() > 1
            && machine.observed.code.events.iter().any(|it| is_meant(it))
        {
            let taken = arrow.transitions.iter().map(|&it| &machine.transitions[it]);
            let stays = machine.stays.iter().filter(|_| arrow.from == arrow.to);
            let steps = taken
                .map(|it| (&it.event, &it.tests))
                .chain(stays.map(|it| (&it.event, &it.tests)));
            let firing = Vec::from_iter(steps.filter(|it| is_meant(it.0)).flat_map(|it| it.1));
            tests.retain(|it| firing.contains(&it));
            return (model.describe_on(id, &trigger.text), tests);
        }
        (model.describe(id), tests)
    };
    Ok(ids.into_iter().map(goal).collect())
}

fn event(machine: &MachineCoverage, written: &str) -> Found {
    let events = &machine.observed.code.events;
    let trigger = Trigger::new(written);
    let numbered = machine.observed.code.numbered_event(written);
    let wanted = numbered.as_deref().unwrap_or(trigger.name());
    match events.iter().find(|event| name::same(event, wanted)) {
        Some(event) => Ok(vec![(
            event.clone(),
            machine.tests_firing(event).into_iter().collect(),
        )]),
        None if events.is_empty() => Ok(vec![(written.to_owned(), Vec::new())]),
        None => {
            // A trigger that names no event of the code stands for its arrows.
            let arrows = arrows(machine, &format!("* -> * : {written}"))
                .map_err(|_| unknown("event", written, events))?;
            Ok(vec![(
                written.to_owned(),
                arrows.into_iter().flat_map(|(_, tests)| tests).collect(),
            )])
        }
    }
}

fn signals(coverage: &Coverage, machine: &MachineCoverage, written: &str) -> Found {
    let goals = machine.signal_goals();
    let found = goals
        .iter()
        .filter(|(name, _)| name::fits(written, name))
        .map(|(name, missions)| {
            let missions = Vec::from_iter(missions.iter().map(|&it| it.to_owned()));
            ((*name).to_owned(), TestId::find(&coverage.tests, &missions))
        });
    let names = Vec::from_iter(goals.keys().map(|&it| it.to_owned()));
    Some(Vec::from_iter(found))
        .filter(|it| !it.is_empty())
        .ok_or_else(|| unknown("requirement on signals", written, &names))
}

fn unknown(noun: &str, written: &str, names: &[String]) -> ExprError {
    let near = name::nearest(written, names.iter().map(String::as_str));
    let cure = near.map_or(format!("name one of {}", names.join(", ")), |near| {
        format!("did you mean `{near}`?")
    });
    ExprError::new(format!("the machine has no {noun} `{written}`"), cure)
}
