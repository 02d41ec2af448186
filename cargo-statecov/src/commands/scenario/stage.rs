//! One scenario's harness, and its runs.

use std::collections::BTreeMap;
use std::time::Duration;

use statecov_analysis::syntax::check_statements;
use statecov_model::expr::pattern::example_of;
use statecov_testgen::scenario::{Cast, Next, Played, Player, RunVerdict};

use crate::driver::{Actor, Driver, Harness};
use crate::error::{Error, Result};
use crate::measure::{Job, Program, Session, Silence};
use crate::probing::TestModule;
use crate::store::Store;
use crate::template;
use crate::workspace::Workspace;

/// The most messages that the test sends in one run, which ends a loop whose guard never fails.
const MOST_SENT: usize = 1000;

pub(super) struct Stage<'a> {
    cast: &'a Cast<'a>,
    pub test_module: TestModule,
    /// The harness's number for each message that the test sends.
    numbers: BTreeMap<usize, usize>,
}

impl<'a> Stage<'a> {
    pub fn new(
        cast: &'a Cast<'a>,
        drivers: &[Driver],
        workspace: &Workspace,
        store: &Store,
        job: &mut Job,
    ) -> Result<Self> {
        let scenario = cast.scenario;
        let part = |lifeline: usize| {
            let name = cast.machines[lifeline]?.name;
            let driver = drivers.iter().find(|driver| driver.machine.name == name)?;
            // Several lifelines of one machine each need a variable of their own.
            let is_alone = cast
                .machines
                .iter()
                .flatten()
                .filter(|it| it.name == name)
                .count()
                == 1;
            let variable = if is_alone {
                name
            } else {
                &scenario.lifelines[lifeline].name
            };
            Some((driver, template::identifier(variable, "the")))
        };
        let mut harness = Harness::default();
        for lifeline in 0..scenario.lifelines.len() {
            let Some((driver, variable)) = part(lifeline) else {
                continue;
            };
            let is_needed = cast.sends().map(|it| &scenario.messages[it]).any(|sent| {
                sent.to == lifeline
                    || sent
                        .arguments
                        .iter()
                        .flatten()
                        .any(|it| template::has(it, &[&variable]))
            });
            if is_needed {
                harness.make(driver, &variable);
            }
        }
        for (lifeline, standing) in cast.stubs.iter().enumerate() {
            let Some((standing, (_, variable))) =
                standing.and_then(|it| Some((it, part(it.owner)?)))
            else {
                continue;
            };
            let own = cast
                .replies
                .iter()
                .filter(|(_, it)| it.lifeline == lifeline);
            let mut replies = Vec::new();
            for (&position, reply) in own {
                if example_of(reply.value).is_some_and(|it| check_statements(&it).is_err()) {
                    return Err(Error::new(format!("`{}` is not Rust", reply.value))
                        .at(&scenario.messages[position].place)
                        .help("write the value that the stub returns"));
                }
                replies.push((position, reply.method.to_owned(), reply.value.to_owned()));
            }
            let parameter = standing.stub.parameter.clone();
            harness.actors.entry(variable).or_default().push(Actor {
                parameter,
                lifeline,
                replies,
            });
        }
        let mut numbers = BTreeMap::new();
        for position in cast.sends() {
            let message = &scenario.messages[position];
            let Some((driver, variable)) = part(message.to) else {
                continue;
            };
            let rust = driver
                .send(message, harness.placement(driver))
                .map_err(|error| error.at(&message.place))?;
            numbers.insert(position, harness.message(&variable, &rust)?);
        }
        Ok(Self {
            cast,
            test_module: harness.write(workspace, store, job)?,
            numbers,
        })
    }

    /// Runs it as often as the test's choices call for.
    pub fn play(&self, session: &Session, timeout: Duration) -> Result<Vec<Played>> {
        let scenario = self.cast.scenario;
        let mut player = Player::new(self.cast);
        let mut runs = Vec::new();
        while player.begin() {
            let mut program = session.start(
                &self.test_module,
                &scenario.name,
                scenario.timeout.unwrap_or(timeout),
            )?;
            let ending = self.drive(&mut player, &mut program).err();
            runs.push(player.finish(&program.journal, ending));
        }
        Ok(runs)
    }

    fn drive(
        &self,
        player: &mut Player,
        program: &mut Program,
    ) -> Result<(), (RunVerdict, String)> {
        let cut_short = |silence: Silence| match silence {
            Silence::Late => (RunVerdict::Failed, silence.to_string()),
            _ => (RunVerdict::Error, silence.to_string()),
        };
        let mut sent = 0;
        while program.journal.answered < MOST_SENT {
            if player.is_asked(&program.journal) {
                let reply = player.reply(&program.journal);
                program.reply(reply);
                continue;
            }
            if !program.journal.is_ready {
                let unmade = |silence| {
                    (
                        RunVerdict::Error,
                        format!("while the machines were made, {silence}"),
                    )
                };
                program.listen().map_err(unmade)?;
                continue;
            }
            if program.journal.answered < sent {
                program.listen().map_err(cut_short)?;
                continue;
            }
            match player.next(&program.journal) {
                Next::Stop => return Ok(()),
                Next::Wait => program.listen().map_err(cut_short)?,
                Next::Send(message) => {
                    let (least, _) = self.cast.scenario.messages[message]
                        .bound
                        .unwrap_or_default();
                    program.pause(least).map_err(cut_short)?;
                    program.post(self.numbers[&message]);
                    sent += 1;
                }
            }
        }
        Err((
            RunVerdict::Error,
            format!("the test has sent {MOST_SENT} messages, which is its limit"),
        ))
    }
}
