//! The test module that makes machines and sends them whichever message the command names.

use std::collections::{BTreeMap, BTreeSet};

use path_clean::clean;
use statecov_analysis::syntax::check_statements;

use super::{Actor, Driver, Placement};
use crate::console;
use crate::error::{Error, OnFile, Result};
use crate::measure::Job;
use crate::probing::TestModule;
use crate::store::Store;
use crate::template;
use crate::workspace::Workspace;

/// A `no_std` crate has neither `std` nor its prelude, and edition 2015 needs the runtime declared.
const PRELUDE: &str = "extern crate __statecov;\nextern crate std;\n\
    use self::__statecov::machine::journal as __journal;\n\
    use self::std::{assert, assert_eq, format, panic, println, vec, prelude::v1::*};\n";

/// The module as it is put together.
#[derive(Default)]
pub struct Harness<'d> {
    /// The machines that it makes, each with its variable. It goes into the first one's crate.
    machines: Vec<(&'d Driver<'d>, String)>,
    /// The stubs that are lifelines, by the variable of the machine that calls them.
    pub actors: BTreeMap<String, Vec<Actor>>,
    statements: Vec<String>,
    guesses: BTreeSet<usize>,
    /// Whether it also has the test that runs a search's sequences.
    searches: bool,
    period: Option<Period>,
}

/// What a simulation runs in each period.
struct Period {
    /// The length of `__signals`.
    signals: usize,
    step: String,
    outputs: Vec<String>,
}

impl Period {
    fn test(&self, driver: &Driver, opening: &[String]) -> Result<String> {
        let Self {
            signals,
            step,
            outputs,
        } = self;
        let levels = String::from_iter(
            outputs
                .iter()
                .map(|it| format!("__statecov::plant::Level::level(&({it})), ")),
        );
        let body = format!(
            "let mut __controller = __statecov::plant::Controller::join({:?});\n{}\
             let mut __signals = [0.0_f64; {signals}];\n\
             loop {{\n__controller.wait(&mut __signals);\n{step};\n__controller.give(&[{levels}]);\n}}\n",
            driver.machine.name,
            opening.concat(),
        );
        driver.test(
            "simulate",
            &[opening, outputs, std::slice::from_ref(step)].concat(),
            &body,
        )
    }
}

impl<'d> Harness<'d> {
    /// One that can also run the sequences of a search.
    pub fn for_search() -> Self {
        Self {
            searches: true,
            ..Self::default()
        }
    }

    /// One that runs a machine against a plant, and takes no messages. Its Rust reads so many `__signals`.
    pub fn for_plant(
        driver: &'d Driver<'d>,
        signals: usize,
        step: String,
        outputs: Vec<String>,
    ) -> Self {
        Self {
            machines: vec![(driver, driver.variable())],
            period: Some(Period {
                signals,
                step,
                outputs,
            }),
            ..Self::default()
        }
    }

    /// Adds a machine, unless it has one in this variable. Later ones may be made from earlier ones.
    pub fn make(&mut self, driver: &'d Driver<'d>, variable: &str) {
        if self.machines.iter().all(|(_, known)| known != variable) {
            self.machines.push((driver, variable.to_owned()));
        }
    }

    /// Whether a machine's private parts can be seen from the module.
    pub fn placement(&self, driver: &Driver) -> Placement {
        let root = |driver: &Driver| Some(driver.machine.source.as_ref()?.target.src_path.clone());
        let is_host = self
            .machines
            .first()
            .is_none_or(|(first, _)| root(first) == root(driver));
        if is_host {
            Placement::Inside
        } else {
            Placement::Outside
        }
    }

    /// The number by which the command has a statement run on the machine in a variable.
    pub fn message(&mut self, variable: &str, rust: &str) -> Result<usize> {
        if template::has(rust, &["let", "mut", "self", "="]) {
            return Err(
                Error::new(format!("`{rust}` gives the machine another type")).help(
                    "a typestate's compiler refuses its sneak paths; test it with `--output-path`",
                ),
            );
        }
        let statement = template::with_variable(rust, variable);
        if let Some(number) = self.statements.iter().position(|it| *it == statement) {
            return Ok(number);
        }
        self.statements.push(statement);
        Ok(self.statements.len() - 1)
    }

    /// The same for a statement that no one has asked for, which is dropped if it does not compile.
    pub fn guess(&mut self, variable: &str, rust: &str) -> Result<usize> {
        let (known, number) = (self.statements.len(), self.message(variable, rust)?);
        if number == known {
            self.guesses.insert(number);
        }
        Ok(number)
    }

    /// The numbers of the guesses that were dropped from the module as it was built.
    pub fn dropped(&self, test_module: &TestModule) -> Result<BTreeSet<usize>> {
        let kept = test_module.guesses().cannot("read", &test_module.file)?;
        Ok(&self.guesses - &kept)
    }

    /// The arms of a `match` on a message's number. `run` is given each statement as a block.
    fn arms(&self, run: &dyn Fn(&str) -> String) -> String {
        let mut arms = String::new();
        for (number, statement) in self.statements.iter().enumerate() {
            let mut block = format!("{{ {statement} }}");
            // A `let` cannot be a block's value.
            if check_statements(&block).is_err() {
                block = format!("{{ {statement}; }}");
            }
            arms += &format!("            {number} => {},", run(&block));
            if self.guesses.contains(&number) {
                arms += &format!(" {}{number}", TestModule::GUESS);
            }
            arms.push('\n');
        }
        arms
    }

    fn rust(&self) -> Result<String> {
        let mut head = BTreeSet::new();
        let mut opening = Vec::new();
        let mut set_up = BTreeSet::new();
        for (driver, variable) in &self.machines {
            head.extend(driver.imports(self.placement(driver))?);
            for (name, file) in driver.modules()? {
                head.insert(format!(
                    "#[path = {:?}]\nmod {name};\n",
                    file.to_string_lossy()
                ));
            }
            let actors = self.actors.get(variable).map_or(&[][..], Vec::as_slice);
            let making = driver.making(variable, actors, self.placement(driver))?;
            head.insert(making.modules);
            // Machines that have the same statement in `setup` share what it makes.
            let mut lines = making.setup;
            lines.retain(|it| set_up.insert(it.clone()));
            lines.push(format!("let mut self = {}", making.new));
            // The step that this makes shows the state before any message.
            if let Some(reader) = driver.public_reader() {
                lines.push(format!("let _ = &({reader})"));
            }
            for line in lines {
                opening.push(format!(
                    "    {};\n",
                    template::with_variable(&line, variable)
                ));
            }
        }
        let tests = match &self.period {
            Some(period) => period.test(self.machines[0].0, &opening)?,
            None => self.tests(&opening)?,
        };
        Ok(format!("{PRELUDE}{}\n{tests}", String::from_iter(head)))
    }

    /// The tests that take messages. `opening` makes the machines.
    fn tests(&self, opening: &[String]) -> Result<String> {
        let mut body = opening.concat();
        body += "    __journal::ready();\n    while let Some(__message) = __journal::next() {\n        match __message {\n";
        body += &self.arms(&|block| {
            format!("match {block} {{ ref __value => __journal::answer(__journal::Shown(__value).get()) }}")
        });
        let statements = [opening, &self.statements].concat();
        let test = |name, body: &str| self.machines[0].0.test(name, &statements, body);
        let mut tests = test(
            "drive",
            &(body + "            _ => break,\n        }\n    }\n"),
        )?;
        if self.searches {
            let body = format!(
                "for __sequence in __statecov::machine::search::sequences() {{\n{}\
                 for __message in __sequence {{ match __message {{\n{}_ => {{}}\n}} }}\n}}\n",
                opening.concat(),
                self.arms(&|block| format!("_ = {block}")),
            );
            tests += &test("search", &body)?;
        }
        Ok(tests)
    }

    /// Writes the module, and has the job build its crate's unit tests.
    pub fn write(&self, workspace: &Workspace, store: &Store, job: &mut Job) -> Result<TestModule> {
        let (host, rust) = (self.machines[0].0, self.rust()?);
        let source = host.machine.source()?;
        let name = format!("__statecov_{:08x}", crc32fast::hash(rust.as_bytes()));
        let file = store
            .build_folder()
            .join("harnesses")
            .join(format!("{name}.rs"));
        if !file.exists() {
            console::deliver(rust, Some(&file))?;
        }
        if source.target.is_bin() {
            job.words.add_values("--bin", [&source.target.name]);
        } else {
            // Cargo refuses this flag twice.
            job.words.add_if(!job.words.has(&["--lib"]), "--lib");
        }
        job.words
            .add_values("--package", [&source.member.package.id]);
        Ok(TestModule {
            root: clean(source.target.src_path.as_std_path()),
            home: clean(workspace.root.join(&host.survey.home.path)),
            name,
            file,
            library: (!source.target.is_bin()).then(|| source.crate_name()),
        })
    }
}
