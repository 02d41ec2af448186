//! The process that has the controller: its Rust, and the orders that it is given.

use statecov_analysis::syntax::check_statements;
use statecov_model::settings::Text;
use statecov_model::simulation::seconds;
use statecov_runtime::plant::link::Message;
use statecov_runtime::plant::protocol::{ADVANCE, DONE, END, LOAD, MAKE, STEP, port};
use statecov_testgen::plant::fmi::Causality;
use statecov_testgen::plant::{Plant, Program, Source, Stop, TIME};

use super::fmu::Unpacked;
use super::subject::Subject;
use crate::driver::{Driver, Harness};
use crate::error::{Error, Result};
use crate::measure::{Peer, Silence};
use crate::{console, template};

/// How many of an FMU's warnings are shown for one mission.
const MOST_WARNINGS: usize = 5;

/// The test module that runs `step` and reads the outputs.
pub(super) fn harness<'d>(subject: &Subject, driver: &'d Driver<'d>) -> Result<Harness<'d>> {
    let Subject {
        plant, keys, entry, ..
    } = subject;
    let value = |slot: &str| match plant.position(slot) {
        Some(at) if plant.signals[at].is_boolean => Some(format!("(__signals[{at}] != 0.0)")),
        Some(at) => Some(format!("__signals[{at}]")),
        None if slot == TIME => Some(format!("__signals[{}]", plant.signals.len())),
        None => template::time(slot, plant.period),
    };
    let rust = |text: &Text| {
        let (written, place) = (
            text.get_ref().trim().trim_end_matches(';'),
            entry.file.place(text),
        );
        let is_rounded =
            |slot: &&String| plant.position(slot).is_none() && template::rounds(slot, plant.period);
        if let Some(slot) = template::slots(written).iter().find(is_rounded) {
            return Err(
                Error::new(format!("the period is no whole number of `{{{slot}}}`"))
                    .at(place)
                    .help("use a finer unit such as `{micros}`, or `{duration}`"),
            );
        }
        if let Some(slot) = template::slots(written)
            .into_iter()
            .find(|it| value(it).is_none())
        {
            let error = Error::new(format!("there is no signal `{slot}`"))
                .at(place)
                .help("add it under `signals`");
            return Err(error.suggest(&slot, plant.signals.iter().map(|it| &it.name)));
        }
        let rust = template::with_variable(&template::fill(written, value), &driver.variable());
        check_statements(&rust).map_err(|why| {
            Error::new(format!("`{written}` is not Rust: {why}"))
                .at(place)
                .help("write Rust in which `self` is the machine")
        })?;
        Ok(rust)
    };
    let outputs = keys
        .outputs
        .0
        .iter()
        .map(|(_, it)| rust(it))
        .collect::<Result<_>>()?;
    Ok(Harness::for_plant(
        driver,
        plant.signals.len() + 1,
        rust(&keys.step)?,
        outputs,
    ))
}

pub(super) struct Controller<'a> {
    peer: Peer,
    plant: &'a Plant,
    fmu: Option<&'a Unpacked<'a>>,
    message: Message,
    warnings: usize,
}

impl<'a> Controller<'a> {
    pub fn new(peer: Peer, plant: &'a Plant, fmu: Option<&'a Unpacked>) -> Self {
        Self {
            peer,
            plant,
            fmu,
            message: Message::default(),
            warnings: 0,
        }
    }

    /// Sends the message, which becomes the answer.
    fn ask(&mut self) -> Result<(), String> {
        self.peer
            .ask(&mut self.message)
            .map_err(|silence| match silence {
                Silence::Late => "it gave no answer before the time-out".to_owned(),
                other => other.to_string(),
            })?;
        if self.message.word() == DONE {
            Ok(())
        } else {
            Err(self.message.text())
        }
    }

    fn ask_fmu(&mut self) -> Result<(), Stop> {
        self.ask()
            .map_err(|why| Stop::Plant(format!("the FMU failed: {why}")))
    }

    fn ports(&self, is_read: bool) -> impl Iterator<Item = usize> + use<'a> {
        let Plant { ports, signals, .. } = self.plant;
        ports
            .iter()
            .map(|it| it.0)
            .filter(move |&at| (signals[at].source == Source::Fmu) == is_read)
    }

    /// Takes in what the FMU has answered.
    fn read(&mut self, time: f64, levels: &mut [f64]) {
        for at in self.ports(true) {
            levels[at] = self.message.float();
        }
        for line in self
            .message
            .text()
            .lines()
            .take(MOST_WARNINGS - self.warnings)
        {
            self.warnings += 1;
            console::warn(format_args!(
                "at {}, the FMU says: {}",
                seconds(time),
                statecov_coverage::words::one_line(line)
            ));
        }
    }

    fn load(&mut self, fmu: &Unpacked, levels: &mut [f64]) -> Result<(), Stop> {
        let (Plant { ports, signals, .. }, description) = (self.plant, fmu.description);
        let order = self
            .message
            .begin(LOAD)
            .put(description.version.into())
            .put_text(&fmu.library);
        order
            .put_text(&description.identifier)
            .put_text(&description.token)
            .put_text(&fmu.resources);
        order.put(ports.len() as u64);
        for (at, variable) in ports {
            let signal = &signals[*at];
            let has_value = signal.first.is_some() || signal.source == Source::Environment;
            let first = match variable.causality {
                Causality::Input if has_value => port::STARTED,
                _ if has_value && variable.has_start => port::PRESET,
                _ => 0,
            };
            let later = if signal.source == Source::Fmu {
                port::READ
            } else {
                port::DRIVEN
            };
            order
                .put_text(&signal.name)
                .put_text(&variable.kind)
                .put(variable.reference.into());
            order.put(first | later).put_float(levels[*at]);
        }
        self.ask_fmu()?;
        self.read(0.0, levels);
        // An FMU works some of its first values out itself.
        let is_other = |&at: &usize| {
            signals[at]
                .first
                .is_some_and(|it| (it - levels[at]).abs() > it.abs() * 1e-6 + 1e-12)
        };
        match self.ports(true).find(is_other) {
            Some(at) => Err(Stop::Plant(format!(
                "the FMU starts `{}` at {}, and not as `signals` says",
                signals[at].name, levels[at]
            ))),
            None => Ok(()),
        }
    }
}

impl Program for Controller<'_> {
    fn start(&mut self, levels: &mut [f64]) -> Result<(), Stop> {
        self.message.begin(MAKE);
        self.ask()
            .map_err(|why| Stop::Controller(format!("the machine was not made: {why}")))?;
        self.fmu.map_or(Ok(()), |fmu| self.load(fmu, levels))
    }

    fn step(&mut self, time: f64, levels: &mut [f64]) -> Result<Option<String>, Stop> {
        self.message.begin(STEP);
        for &level in levels.iter().chain([&time]) {
            self.message.put_float(level);
        }
        self.ask()
            .map_err(|why| Stop::Controller(format!("the controller failed: {why}")))?;
        for &at in &self.plant.outputs {
            levels[at] = self.message.float();
        }
        Ok(Some(self.message.text()).filter(|it| !it.is_empty()))
    }

    fn advance(&mut self, time: f64, length: f64, levels: &mut [f64]) -> Result<(), Stop> {
        if self.fmu.is_some() {
            self.message
                .begin(ADVANCE)
                .put_float(time)
                .put_float(length);
            for at in self.ports(false) {
                self.message.put_float(levels[at]);
            }
            self.ask_fmu()?;
            self.read(time, levels);
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), Stop> {
        self.message.begin(END);
        self.fmu.map_or(Ok(()), |_| self.ask_fmu())
    }
}
