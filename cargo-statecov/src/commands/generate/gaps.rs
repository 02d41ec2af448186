//! `generate --cover gaps`: searches the running code, and writes what it finds as tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use statecov_coverage::words;
use statecov_model::show::counted;
use statecov_testgen::scenario::Known;
use statecov_testgen::search::{self, Search, Sequence};

use super::rust;
use crate::driver::{Driver, Harness, Placement};
use crate::error::{Error, Exit, Result};
use crate::measure::{FailureMode, Job, Searcher, Session};
use crate::options::{Driving, Output};
use crate::probing::TestModule;
use crate::store::Store;
use crate::template;
use crate::workspace::Workspace;
use crate::{console, publish};

/// How many of the gaps that are left are listed.
const MOST_GAPS: usize = 10;

/// What steers the search.
#[derive(clap::Args)]
#[command(next_help_heading = "The search of `--cover gaps`")]
pub struct Budget {
    /// Search for at most so many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    budget: u32,
    /// Where its random choices start
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// One test that was found.
struct Found {
    name: String,
    sequence: Sequence,
    /// How it goes wrong, if it does.
    fault: Option<String>,
    /// The state after each message. It is empty for a test that does not end.
    states: Vec<Option<String>>,
}

/// The program that is searched, with its messages.
struct Subject<'a> {
    driver: &'a Driver<'a>,
    session: Session<'a>,
    test_module: TestModule,
    /// By the messages' numbers.
    statements: BTreeMap<usize, String>,
    timeout: Duration,
}

pub(super) fn run(
    workspace: &Workspace,
    driver: &Driver,
    budget: &Budget,
    driving: &Driving,
    path: Option<&Path>,
) -> Result<Exit> {
    let path = path.map(|it| rust::destination(driver, it)).transpose()?;
    let placement = path.as_ref().map_or(Placement::Inside, |it| it.placement);
    if path.is_some() {
        // What the written tests will lack is better said before the search.
        driver.construction()?;
        let state = driver
            .machine
            .code
            .states
            .first()
            .cloned()
            .unwrap_or_default();
        driver.assertion(state.clone(), &state, placement)?;
    }
    let (mut harness, variable) = (Harness::for_search(), driver.variable());
    harness.make(driver, &variable);
    let (mut events, mut statements) = (Vec::new(), BTreeMap::new());
    for messages in driver.messages(placement) {
        let mut numbers = Vec::new();
        for statement in messages.statements {
            let number = match messages.are_guesses {
                true => harness.guess(&variable, &statement)?,
                false => harness.message(&variable, &statement)?,
            };
            statements.insert(number, statement);
            numbers.push(number);
        }
        events.push((messages.name, numbers));
    }
    let store = Store::open(workspace)?;
    let mut job = Job::new(driving.words());
    // It ends a program that hangs, wherever that is.
    job.failure_mode = FailureMode::All;
    let test_module = harness.write(workspace, &store, &mut job)?;
    let session = Session::new(workspace, &store, job, vec![test_module.clone()])?;
    let events = usable(
        events,
        &harness.dropped(&test_module)?,
        &driver.machine.name,
    )?;
    let subject = Subject {
        driver,
        session,
        test_module,
        statements,
        timeout: driving.timeout(),
    };

    let mut searcher = subject
        .session
        .searcher(&subject.test_module, subject.timeout)?;
    if let Err(how) = searcher.run(&[]) {
        return Err(Error::new(format!("making the machine {how}"))
            .help("mend `new` and `setup` under `[machine.driver]`")
            .at_least(Exit::Failure));
    }
    let search = subject
        .session
        .during(|| explore(events, budget, &mut searcher));
    let mut found = Vec::new();
    for (how, sequence) in &search.crashes {
        let sequence = search::shrink(sequence.clone(), |it| {
            searcher.run(it).is_err_and(|other| other == *how)
        });
        let name = format!("crash_{}", found.len() + 1);
        found.push(Found {
            name,
            sequence,
            fault: Some(format!("it {how}")),
            states: Vec::new(),
        });
    }
    let tests = search.tests(&mut |it| searcher.run(it));
    searcher.stop();
    store.clear_data()?;
    let width = tests.len().to_string().len();
    let named = (1..)
        .zip(tests)
        .map(|(number, it)| subject.replay(format!("gaps_{number:0width$}"), it, None));
    let tests = rust::all(named)?;

    let mut output = Output::default();
    output.output_dir = Some(store.folder().join("search"));
    let coverage = publish::write_reports(workspace, subject.session.covered()?, &output)?;
    let has_crashes = !found.is_empty();
    let machine = coverage
        .machines
        .iter()
        .find(|it| it.name == driver.machine.name);
    let violations = machine.map_or(&[][..], |it| &it.violations);
    for (number, violation) in (1..).zip(violations) {
        let known = subject.known();
        let is_it = |step: &[String]| matches!(step, [_, from, event, to] if known.name_of(from) == violation.from && *event == violation.event && known.name_of(to) == violation.to);
        // Values may be at fault, and then only a test that is known to break the rule will do.
        let goal = searcher
            .steps
            .iter()
            .find(|(_, step)| is_it(step) && violation.values.is_none())
            .map(|(&goal, _)| goal);
        let shortest = goal.and_then(|goal| search.shortest(goal, &mut |it| searcher.run(it)));
        let known_test = || {
            Some(
                tests
                    .iter()
                    .find(|it| it.name == violation.test)?
                    .sequence
                    .clone(),
            )
        };
        if let Some(sequence) = shortest.or_else(known_test) {
            found.push(subject.replay(
                format!("violation_{number}"),
                sequence,
                Some(words::headline(violation)),
            )?);
        }
    }
    searcher.stop();
    store.clear_data()?;

    let mut text = subject.listing(found.iter().chain(tests.iter().filter(|_| path.is_none())));
    let steps = counted(tests.iter().map(|it| it.sequence.len()).sum(), "step");
    text += &format!(
        "{}: {} with {steps}, from {}\n",
        driver.machine.name,
        counted(tests.len(), "test"),
        counted(search.trials, "trial")
    );
    let left = machine.map_or(0, |it| it.gaps.len());
    text += &match left {
        0 => "They leave no gap.\n".to_owned(),
        _ => format!(
            "They leave {}. The search may have missed a way, so rule one out only if you know that there is none.\n{}",
            counted(left, "gap"),
            statecov_report::best_gaps(&coverage, &driver.machine.name, MOST_GAPS)
        ),
    };
    if let Some(destination) = &path {
        let functions = found
            .iter()
            .chain(&tests)
            .map(|it| subject.function(it, placement));
        rust::deliver(driver, "gaps", &rust::all(functions)?.concat(), destination)?;
    }
    console::print(text)?;
    Ok(match (has_crashes, violations.is_empty()) {
        (true, _) => Exit::Failure,
        (false, false) => Exit::Violation,
        (false, true) => Exit::Success,
    })
}

/// The messages of each event that has any which compile. The other events get a warning.
fn usable(
    mut events: Vec<(String, Vec<usize>)>,
    dropped: &BTreeSet<usize>,
    machine: &str,
) -> Result<Vec<Vec<usize>>> {
    const CURE: &str = "give each a statement under `[machine.driver.events]`";
    for (_, numbers) in &mut events {
        numbers.retain(|it| !dropped.contains(it));
    }
    let (mut untried, tried): (Vec<_>, Vec<_>) =
        events.into_iter().partition(|(_, it)| it.is_empty());
    if tried.is_empty() {
        return Err(Error::new(format!("no event of `{machine}` can be fired")).help(CURE));
    }
    untried.retain(|(name, _)| tried.iter().all(|(other, _)| other != name));
    if !untried.is_empty() {
        let names = Vec::from_iter(untried.into_iter().map(|(name, _)| name));
        console::warn(format_args!(
            "these are not tried: `{}`; {CURE}",
            names.join("`, `")
        ));
    }
    Ok(tried.into_iter().map(|(_, numbers)| numbers).collect())
}

fn explore(events: Vec<Vec<usize>>, budget: &Budget, searcher: &mut Searcher) -> Search {
    let (mut search, start) = (Search::new(events, budget.seed), Instant::now());
    let progress = console::progress("Searching", budget.budget as usize);
    while !search.is_spent() && start.elapsed().as_secs() < budget.budget.into() {
        search.step(&mut |it| searcher.run(it));
        progress.set_position(start.elapsed().as_secs());
    }
    progress.finish_and_clear();
    search
}

impl Subject<'_> {
    fn known(&self) -> Known<'_> {
        Known::new(&self.driver.machine.name, &self.driver.machine.code)
    }

    /// Runs a sequence as a test of its own, to learn its states and to count what it covers.
    fn replay(&self, name: String, sequence: Sequence, fault: Option<String>) -> Result<Found> {
        let mut program = self.session.start(&self.test_module, &name, self.timeout)?;
        let flaky = |why| {
            Error::new(format!(
                "a sequence that had passed did not when it was run again: {why}"
            ))
            .at_least(Exit::Failure)
        };
        program.ready().map_err(flaky)?;
        let mut states = Vec::new();
        for &message in &sequence {
            program.send(message).map_err(flaky)?;
            let aftermath = program.journal.aftermath(&self.driver.machine.name);
            states.push(
                aftermath
                    .moves
                    .last()
                    .or(aftermath.before.as_ref())
                    .map(|it| self.known().name_of(it)),
            );
        }
        Ok(Found {
            name,
            sequence,
            fault,
            states,
        })
    }

    fn steps<'f>(&'f self, found: &'f Found) -> impl Iterator<Item = (String, Option<&'f String>)> {
        found.sequence.iter().enumerate().map(|(at, &message)| {
            let statement =
                template::with_variable(&self.statements[&message], &self.driver.variable());
            (statement, found.states.get(at).and_then(Option::as_ref))
        })
    }

    fn listing<'f>(&self, all: impl Iterator<Item = &'f Found>) -> String {
        let mut text = String::new();
        for found in all {
            let fault = found
                .fault
                .as_ref()
                .map(|it| format!(": {it}"))
                .unwrap_or_default();
            text += &format!("{}{fault}\n", found.name);
            for (statement, state) in self.steps(found) {
                let state = state.map(|it| format!("  -> {it}")).unwrap_or_default();
                text += &format!("    {}\n", words::one_line(&(statement + &state)));
            }
            text.push('\n');
        }
        text
    }

    fn function(&self, found: &Found, placement: Placement) -> Result<String> {
        let driver = self.driver;
        let line = |rust: String| template::with_variable(&rust, &driver.variable()) + ";\n";
        let mut lines: Vec<String> = driver.setup().into_iter().map(line).collect();
        lines.push(line(format!("let mut self = {}", driver.construction()?)));
        for (statement, state) in self.steps(found) {
            lines.push(statement + ";\n");
            lines.extend(
                state
                    .map(|it| driver.assertion(it.clone(), it, placement))
                    .transpose()?
                    .map(line),
            );
        }
        let ignore = found
            .fault
            .as_ref()
            .map(|it| format!("#[ignore = {it:?}]\n"))
            .unwrap_or_default();
        Ok(format!(
            "\n{ignore}{}",
            driver.test(&found.name, &lines, &lines.concat())?
        ))
    }
}
