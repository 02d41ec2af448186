//! Unit tests of a spec, which need no code.

mod case;
mod instruction;
mod objects;
mod verdict;

use std::path::Path;

use serde::Deserialize;

pub use verdict::CaseVerdict;

use crate::data::Data;
use crate::settings::{Text, Texts, TomlFile};
use crate::{Binding, Code, Loader, Model, Overlay, Place, SpecError};

/// A file of model tests.
#[derive(Clone, Debug)]
pub struct CaseFile {
    file: TomlFile,
    keys: SuiteKeys,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SuiteKeys {
    machine: Option<String>,
    #[serde(alias = "set-up")]
    setup: Texts,
    case: Vec<CaseKeys>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseKeys {
    name: Text,
    steps: Texts,
}

/// How one case came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseResult {
    /// The case's name.
    pub name: String,
    /// The step at which it stopped or, if it passed, where it starts.
    pub place: Place,
    /// Whether it passed.
    pub verdict: CaseVerdict,
}

impl CaseFile {
    /// Reads a file.
    pub fn open(path: &Path, loader: Loader<'_>) -> Result<Self, SpecError> {
        let file = TomlFile::open(path, loader)?;
        let keys: SuiteKeys = file.parse("docs/data.md")?;
        if keys.case.is_empty() {
            let error = crate::expr::ExprError::new(
                "the file has no test",
                "add a `[[case]]` with a `name` and `steps`",
            );
            return Err(error.at(&file.whole()));
        }
        Ok(Self { file, keys })
    }

    /// The machine that the file says it is for.
    pub fn machine(&self) -> Option<&str> {
        self.keys.machine.as_deref()
    }

    /// Runs each case from the machine's start, after the set-up.
    pub fn run(&self, model: &Model, data: &Data, overlay: &Overlay) -> Vec<CaseResult> {
        let binding = Binding::new(model, overlay, &Code::default());
        let run = |keys: &CaseKeys| {
            let start = self.file.place(&keys.name);
            let mut case =
                case::Case::start(&binding, data).map_err(|verdict| (start.clone(), verdict))?;
            for step in self.keys.setup.0.iter().chain(&keys.steps.0) {
                case.step(step.get_ref())
                    .map_err(|verdict| (self.file.place(step), verdict))?;
            }
            match case.has_asserted {
                true => Ok((start, CaseVerdict::Pass)),
                false => Err((
                    start,
                    CaseVerdict::Error("the case asserts nothing".to_owned()),
                )),
            }
        };
        let results = self.keys.case.iter().map(|keys| {
            let (Ok((place, verdict)) | Err((place, verdict))) = run(keys);
            CaseResult {
                name: keys.name.get_ref().clone(),
                place,
                verdict,
            }
        });
        results.collect()
    }
}
