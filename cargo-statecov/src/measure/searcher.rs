//! The process that runs a search's sequences. See [`statecov_runtime::machine::search`].

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use statecov_runtime::machine::search::{ANSWER, BETWEEN};
use statecov_testgen::search::Trial;

use super::silence::panic_in;

/// It is started again after each panic or hang.
pub struct Searcher {
    command: Command,
    output: PathBuf,
    timeout: Duration,
    running: Option<(Child, Receiver<String>)>,
    /// The machine, the old state, the event and the new state of each goal that is a step.
    pub steps: BTreeMap<u64, Vec<String>>,
}

impl Searcher {
    /// `output` is a file for what it prints.
    pub(super) fn new(command: Command, output: PathBuf, timeout: Duration) -> Self {
        Self {
            command,
            output,
            timeout,
            running: None,
            steps: BTreeMap::new(),
        }
    }

    fn start(&mut self) -> io::Result<(Child, Receiver<String>)> {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(File::create(&self.output)?).spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("stdout is piped")).split(b'\n');
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                if let Some(answer) = line.strip_prefix(ANSWER.as_bytes()) {
                    let _ = sender.send(String::from_utf8_lossy(answer).into_owned());
                }
            }
        });
        Ok((child, answers))
    }

    /// Runs a sequence on a new machine.
    pub fn run(&mut self, sequence: &[usize]) -> Trial {
        let (mut child, answers) = match self.running.take() {
            Some(running) => running,
            None => self
                .start()
                .map_err(|error| format!("cannot be started: {error}"))?,
        };
        let request = String::from_iter(sequence.iter().map(|it| format!("{it} "))) + "\n";
        // One that has died shows that below.
        let _ = child
            .stdin
            .as_mut()
            .map(|it| it.write_all(request.as_bytes()));
        let silence = match answers.recv_timeout(self.timeout) {
            Ok(answer) => {
                self.running = Some((child, answers));
                return Ok(self.goals(&answer));
            }
            Err(silence) => silence,
        };
        let _ = child.kill();
        let _ = child.wait();
        Err(match silence {
            RecvTimeoutError::Timeout => "hangs".to_owned(),
            // The message may hold values, and the place alone tells one panic from another.
            RecvTimeoutError::Disconnected => match panic_in(&self.output) {
                Some([place, _]) => format!("panics at {}", place.trim_end_matches(':')),
                None => "ends the process".to_owned(),
            },
        })
    }

    fn goals(&mut self, answer: &str) -> Vec<(u64, u64)> {
        let mut parts = answer.split('\t');
        let counters = parts
            .next()
            .unwrap_or_default()
            .split(' ')
            .filter_map(|it| {
                let (goal, count) = it.split_once(':')?;
                Some((u64::from_str_radix(goal, 16).ok()?, count.parse().ok()?))
            });
        let mut goals = Vec::from_iter(counters);
        for step in parts {
            let goal = BuildHasherDefault::<DefaultHasher>::new().hash_one(step);
            self.steps
                .entry(goal)
                .or_insert_with(|| step.split(BETWEEN).map(str::to_owned).collect());
            goals.push((goal, 1));
        }
        goals
    }

    /// Ends the process, until the next sequence.
    pub fn stop(&mut self) {
        if let Some((mut child, _)) = self.running.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Drop for Searcher {
    fn drop(&mut self) {
        self.stop();
    }
}
