//! Runs our own test modules message by message, and follows their journals.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use statecov_coverage::Run;
use statecov_coverage::data::Tail;
use statecov_model::journal::Journal;
use statecov_runtime::machine::journal::{REPLY, VARIABLE};

use super::built::Built;
use super::condenser::Condenser;
use super::peer::Peer;
use super::searcher::Searcher;
use super::silence::Silence;
use super::{FailureMode, Job, child, collect};
use crate::error::{Error, Exit, OnFile, Result};
use crate::probing::TestModule;
use crate::store::Store;
use crate::workspace::Workspace;

/// How often a journal is looked at while its program works.
const POLL: Duration = Duration::from_micros(500);

/// A build whose programs keep journals. The last run stays as it is.
pub struct Session<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
    job: Job,
    built: Built,
    condenser: Condenser,
}

/// A test module that runs. Dropping it ends it.
pub struct Program<'a> {
    /// What it has done so far.
    pub journal: Journal,
    child: Child,
    follower: Follower<'a>,
    output: PathBuf,
    deadline: Instant,
}

impl<'a> Session<'a> {
    /// Builds a job's tests with these test modules.
    pub fn new(
        workspace: &'a Workspace,
        store: &'a Store,
        mut job: Job,
        test_modules: Vec<TestModule>,
    ) -> Result<Self> {
        // What programs recorded under `show-env` must outlive the data folder, which is emptied below.
        if !store.data_files()?.is_empty()
            && let Some(run) = collect::recorded(workspace, store, FailureMode::Any)?
        {
            store.keep(&run)?;
        }
        job.probes.test_modules = Some(test_modules);
        let mut built = job.build(workspace, store)?;
        store.clear_data()?;
        let variable = VARIABLE.to_str().expect("it is ASCII");
        built.setup.variables.push((variable, "on".into()));
        Ok(Self {
            workspace,
            store,
            job,
            condenser: Condenser::new(workspace, &built.setup.settings, &built.run)?,
            built,
        })
    }

    /// Runs work in which its programs may make very many steps.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        self.condenser.during(&self.built.run, work)
    }

    /// Runs the job's own tests.
    pub fn run_tests(&self) -> Result<(Journal, Exit)> {
        let (mut follower, mut journal) = (Follower::new(self.store)?, Journal::default());
        let exit = child::run(self.workspace, &self.built.setup, &self.job)?.exit;
        follower.catch_up(&mut journal);
        Ok((journal, exit))
    }

    /// The command for one test of a test module.
    fn command(&self, test_module: &TestModule, test: &str) -> Result<Command> {
        let is_host = |it: &&cargo_metadata::Artifact| {
            it.profile.test && it.target.src_path == test_module.root
        };
        let found = self
            .built
            .products
            .artifacts
            .iter()
            .filter(is_host)
            .find_map(|it| Some((it, it.executable.as_ref()?)));
        let (artifact, program) = found.ok_or_else(|| {
            Error::new("cargo did not build this crate's unit tests")
                .at(self.workspace.relative(&test_module.root))
                .help("turn on the features that it needs")
        })?;
        let folder = artifact.manifest_path.with_file_name("");
        let mut command = Command::new(program);
        command
            .args([&format!("{}::{test}", test_module.name), "--nocapture"])
            .envs(self.built.setup.variables.iter().cloned())
            .env("CARGO_MANIFEST_DIR", &folder)
            .current_dir(&folder);
        Ok(command)
    }

    fn output_file(&self) -> PathBuf {
        self.store.folder().join("journal-output")
    }

    /// Prepares the process that runs a search's sequences, each within a time.
    pub fn searcher(&self, test_module: &TestModule, timeout: Duration) -> Result<Searcher> {
        let mut command = self.command(test_module, "search")?;
        command
            .env_remove(&*VARIABLE.to_string_lossy())
            .env("RUST_BACKTRACE", "0");
        Ok(Searcher::new(command, self.output_file(), timeout))
    }

    /// Starts the process that runs a controller. Reports call it the test `name`.
    pub fn peer(&self, test_module: &TestModule, name: &str, timeout: Duration) -> Result<Peer> {
        let mut command = self.command(test_module, "simulate")?;
        command.env("NEXTEST_TEST_NAME", name);
        Peer::start(
            command,
            &self.store.folder().join("link"),
            self.output_file(),
            timeout,
        )
    }

    /// Starts a test module. Reports call it the test `name`.
    pub fn start(
        &self,
        test_module: &TestModule,
        name: &str,
        timeout: Duration,
    ) -> Result<Program<'a>> {
        let mut command = self.command(test_module, "drive")?;
        let (follower, output) = (Follower::new(self.store)?, self.output_file());
        let printed = File::create(&output).cannot("create", &output)?;
        tracing::debug!(program = ?command.get_program(), name, "starting a test module");
        let child = command
            // The runtime takes a whole process's test from this, as under nextest.
            .env("NEXTEST_TEST_NAME", name)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(printed)
            .spawn()
            .cannot("start", command.get_program())?;
        let deadline = Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()));
        Ok(Program {
            journal: Journal::default(),
            child,
            follower,
            output,
            deadline,
        })
    }

    /// All that the test modules have covered since this was last asked.
    pub fn covered(&self) -> Result<Run> {
        let (mut run, setup) = (self.built.run.clone(), &self.built.setup);
        collect::add_files(
            &mut run,
            &setup.settings,
            &self.condenser,
            &self.store.data_files()?,
            self.job.failure_mode,
            |_, _| {},
            false,
        )?;
        self.store.clear_data().map(|()| run)
    }
}

/// Follows the journals of the processes that start after it, since a program may start others.
struct Follower<'a> {
    store: &'a Store,
    known: HashSet<PathBuf>,
    tails: Vec<Tail<File>>,
}

impl<'a> Follower<'a> {
    fn new(store: &'a Store) -> Result<Self> {
        Ok(Self {
            store,
            known: store.data_files()?.into_iter().collect(),
            tails: Vec::new(),
        })
    }

    /// Adds what is new to a journal, and says whether there was anything.
    fn catch_up(&mut self, journal: &mut Journal) -> bool {
        let mut has_news = false;
        let mut read = |tail: &mut Tail<File>| {
            for line in tail {
                journal.add(&line);
                has_news = true;
            }
        };
        self.tails.iter_mut().for_each(&mut read);
        // A file that cannot be read shows as messages that are missing.
        for path in self.store.data_files().unwrap_or_default() {
            if self.known.insert(path.clone())
                && let Ok(file) = File::open(path)
            {
                read(self.tails.push_mut(Tail::new(file)));
            }
        }
        has_news
    }
}

impl Program<'_> {
    fn until(&mut self, is_done: impl Fn(&Journal, bool) -> bool) -> Result<(), Silence> {
        loop {
            let status = self.child.try_wait().ok().flatten();
            let has_news = self.follower.catch_up(&mut self.journal);
            match status {
                _ if is_done(&self.journal, has_news) => return Ok(()),
                _ if self.journal.is_cut => return Err(Silence::Full),
                Some(status) => {
                    return Err(Silence::death(status, &self.output, self.journal.is_ready));
                }
                None if Instant::now() > self.deadline => return Err(Silence::Late),
                None => std::thread::sleep(POLL),
            }
        }
    }

    /// Waits until its machines are made.
    pub fn ready(&mut self) -> Result<(), Silence> {
        self.until(|journal, _| journal.is_ready)
    }

    /// Waits for anything more to happen.
    pub fn listen(&mut self) -> Result<(), Silence> {
        self.until(|_, has_news| has_news)
    }

    /// Lets time pass.
    pub fn pause(&mut self, time: Duration) -> Result<(), Silence> {
        let start = Instant::now();
        self.until(|_, _| start.elapsed() >= time)
    }

    /// Has it send a message. A program that has died shows that when it is next waited for.
    pub fn post(&mut self, message: impl std::fmt::Display) {
        let _ = self
            .child
            .stdin
            .as_mut()
            .map(|it| writeln!(it, "{message}"));
    }

    /// Tells the stub that waits which of its replies to give, if any.
    pub fn reply(&mut self, reply: Option<usize>) {
        self.post(REPLY.to_owned() + &reply.map(|it| it.to_string()).unwrap_or_default());
    }

    /// Has it send a message, and waits until that has been dealt with.
    pub fn send(&mut self, message: usize) -> Result<(), Silence> {
        let answered = self.journal.answered;
        self.post(message);
        self.until(|journal, _| journal.answered > answered)
    }
}

impl Drop for Program<'_> {
    /// What it has covered is in its data file already, and its machines' destructors are no part of a run.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
