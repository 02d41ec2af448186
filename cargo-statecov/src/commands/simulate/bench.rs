//! Signals in files: the table that `--save` writes, and the recordings that are compared.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use statecov_coverage::words::{self, counted};
use statecov_testgen::plant::{Compared, Comparison, Moment, Plant, Recording, Sheet, Tolerances};

use crate::console;
use crate::error::{Error, Exit, OnFile, Result};

/// The largest recording.
const MOST_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Comparing a recording")]
pub(super) struct Bench {
    /// Compare this CSV file with the simulation
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Compare it with this saved simulation, and run nothing
    #[arg(long, value_name = "FILE", requires = "against")]
    oracle: Option<PathBuf>,
    /// How far one signal may be off, or with no name every other one
    #[arg(long, value_name = "[SIGNAL=]NUMBER", requires = "against", value_delimiter = ',', value_parser = tolerance)]
    tolerance: Vec<(String, f64)>,
    /// How early or late the recording may be, such as 50ms
    #[arg(long, value_name = "TIME", requires = "against", value_parser = humantime::parse_duration)]
    shift: Option<Duration>,
}

fn tolerance(text: &str) -> Result<(String, f64), std::num::ParseFloatError> {
    let (signal, number) = text.split_once('=').unwrap_or(("*", text));
    Ok((signal.trim().to_owned(), number.trim().parse()?))
}

fn names(plant: &Plant) -> Vec<&str> {
    plant.signals.iter().map(|it| &*it.name).collect()
}

fn read(path: &Path, plant: &Plant) -> Result<Recording> {
    if fs::metadata(path).cannot("read", path)?.len() > MOST_BYTES {
        let error = Error::new(format!("the recording has more than {MOST_BYTES} bytes"));
        return Err(error.at(path.display()).help("keep fewer rows or columns"));
    }
    let recording = Recording::read(
        &path.to_string_lossy(),
        &fs::read(path).cannot("read", path)?,
        &names(plant),
    )?;
    if !recording.unread.is_empty() {
        let unread = words::one_line(&recording.unread.join("`, `"));
        console::warn(format_args!(
            "{}: these columns are no signals, and are not compared: `{unread}`",
            path.display()
        ));
    }
    Ok(recording)
}

/// Says what was compared.
pub(super) fn told(compared: Compared) -> Compared {
    let mut text = format!(
        "{} of {}",
        counted(compared.compared, "sample"),
        compared.check.path
    );
    if compared.beyond > 0 {
        text += &format!(
            ", and left out {} from before or after the mission",
            compared.beyond
        );
    }
    console::status("Compared", text);
    compared
}

impl Bench {
    /// The recording, if there is one.
    pub fn recording(&self, plant: &Plant) -> Result<Option<Recording>> {
        self.against
            .as_deref()
            .map(|it| read(it, plant))
            .transpose()
    }

    fn tolerances(&self, plant: &Plant) -> Result<Tolerances> {
        let mut tolerances = plant.tolerances.clone();
        tolerances.shift = self.shift.unwrap_or(tolerances.shift);
        for (signal, tolerance) in &self.tolerance {
            tolerances
                .set(signal, *tolerance, &names(plant))
                .map_err(|error| Error::new(error.message).help(error.cure))?;
        }
        Ok(tolerances)
    }

    /// One for each mission, if there is a recording.
    pub fn comparisons<'r>(
        &self,
        recording: Option<&'r Recording>,
        plant: &Plant,
    ) -> Result<Vec<Comparison<'r>>> {
        let Some(recording) = recording else {
            return Ok(Vec::new());
        };
        let tolerances = self.tolerances(plant)?;
        let compare = |mission| {
            Ok(Comparison::new(
                recording,
                mission,
                &names(plant),
                &tolerances,
            )?)
        };
        missions(plant, recording)?
            .into_iter()
            .map(compare)
            .collect()
    }

    /// Does what `--oracle` asks for, if it is given.
    pub fn compare_with_oracle(&self, plant: &Plant) -> Result<Option<Exit>> {
        let Some((path, against)) = self.oracle.as_ref().zip(self.against.as_ref()) else {
            return Ok(None);
        };
        let (oracle, recording) = (read(path, plant)?, read(against, plant)?);
        let signals = Vec::from_iter(oracle.names.iter().map(String::as_str));
        // Two tables of one mission need no name for it.
        let is_named = oracle.names_missions() || recording.names_missions();
        let missions = if is_named {
            missions(plant, &recording).and(missions(plant, &oracle))?
        } else {
            vec![""]
        };
        let mut exit = Exit::Success;
        for mission in missions {
            let mut comparison =
                Comparison::new(&recording, mission, &signals, &self.tolerances(plant)?)?;
            oracle.replay(mission, &mut |moment| comparison.add(moment))?;
            let compared = told(comparison.finish());
            if let Some(breach) = &compared.check.breach {
                console::error(&Error::new(words::breach(breach)).at(compared.place()));
                exit = Exit::Violation;
            }
        }
        if exit == Exit::Success {
            console::status("Passed", "each sample is inside its tolerance");
        }
        Ok(Some(exit))
    }
}

/// The missions that a table is of.
fn missions<'p>(plant: &'p Plant, table: &Recording) -> Result<Vec<&'p str>> {
    let names = Vec::from_iter(plant.missions.iter().map(|it| &*it.name));
    if names.len() > 1 && !table.names_missions() {
        let error = Error::new("the table does not say which mission it is of").at(&table.place);
        return Err(error.help(format!("name one of {} with `--mission`", names.join(", "))));
    }
    Ok(names)
}

/// The table of `--save`.
pub(super) struct Saved<'p> {
    path: &'p Path,
    /// The first error stays.
    sheet: std::io::Result<Sheet<File>>,
}

impl<'p> Saved<'p> {
    pub fn create(path: &'p Path, plant: &Plant) -> Result<Self> {
        console::deliver("", Some(path))?;
        let file = File::create(path).cannot("create", path)?;
        Ok(Self {
            path,
            sheet: Sheet::new(file, &plant.signals, plant.missions.len() > 1).map_err(Into::into),
        })
    }

    pub fn add(&mut self, mission: &str, moment: Moment) {
        if let Ok(Err(error)) = self.sheet.as_mut().map(|it| it.add(mission, moment)) {
            self.sheet = Err(error.into());
        }
    }

    pub fn finish(self) -> Result<()> {
        self.sheet
            .and_then(Sheet::finish)
            .cannot("write", self.path)?;
        console::status("Saved", self.path.display());
        Ok(())
    }
}
