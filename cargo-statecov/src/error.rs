//! Exit codes, and the errors that a user can cause and cure. Anything else is a bug, and panics.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use statecov_model::{SpecError, name};

/// How a command ended. Where several apply, the highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// All is well.
    Success = 0,
    /// A coverage gate was missed.
    GateMissed = 1,
    /// The command line, the configuration, a spec or the recorded data cannot be used.
    Usage = 2,
    /// The code did what its spec does not allow.
    Violation = 3,
    /// The build or a test failed.
    Failure = 101,
    /// The user stopped the run; shells report the same for SIGINT.
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What a command gives back.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command cannot go on.
#[derive(Debug)]
pub struct Error {
    /// What to exit with.
    pub exit: Exit,
    /// All that was found wrong. Empty if another program has already said it.
    pub faults: Vec<Fault>,
    /// Whether the command was refused, rather than tried.
    pub is_refusal: bool,
}

/// One thing that is wrong.
#[derive(Debug)]
pub struct Fault {
    /// What is wrong.
    pub message: String,
    /// Where, as `path` or `path:line`.
    pub place: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Error {
    /// An error in the command line, the configuration or a file.
    pub fn new(message: impl Display) -> Self {
        let fault = Fault {
            message: message.to_string(),
            place: None,
            help: None,
        };
        Self {
            exit: Exit::Usage,
            faults: vec![fault],
            is_refusal: true,
        }
    }

    /// A failure that cargo or another program has already explained.
    pub fn already_shown(exit: Exit) -> Self {
        Self {
            exit,
            faults: Vec::new(),
            is_refusal: exit == Exit::Usage,
        }
    }

    /// Says where.
    pub fn at(mut self, place: impl Display) -> Self {
        for fault in &mut self.faults {
            fault.place = Some(place.to_string());
        }
        self
    }

    /// Names the cure.
    pub fn help(mut self, help: impl Display) -> Self {
        for fault in &mut self.faults {
            fault.help = Some(help.to_string());
        }
        self
    }

    /// Makes the cure the name that was likely meant, if one is near enough.
    pub fn suggest<'a>(
        self,
        wrong: &str,
        names: impl IntoIterator<Item = &'a (impl AsRef<str> + 'a)>,
    ) -> Self {
        match name::nearest(wrong, names.into_iter().map(AsRef::as_ref)) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Raises the exit code to that of something which went wrong before.
    pub fn at_least(self, exit: Exit) -> Self {
        Self {
            exit: self.exit.max(exit),
            ..self
        }
    }

    /// All of these errors as one.
    pub fn all(errors: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self {
            exit: Exit::Usage,
            faults: errors.into_iter().flat_map(|it| it.into().faults).collect(),
            is_refusal: true,
        }
    }

    /// Fails with all of these errors at once, if there are any.
    pub fn check_all(errors: impl IntoIterator<Item: Into<Self>>) -> Result<()> {
        let error = Self::all(errors);
        if error.faults.is_empty() {
            Ok(())
        } else {
            Err(error)
        }
    }
}

impl From<SpecError> for Error {
    fn from(error: SpecError) -> Self {
        Self::new(error.message).at(error.place).help(error.cure)
    }
}

impl From<Vec<SpecError>> for Error {
    fn from(errors: Vec<SpecError>) -> Self {
        Self::all(errors)
    }
}

/// Turns a failure on a file into an [`Error`] that names the file.
pub trait OnFile<T> {
    /// Fails with "cannot `verb` `path`: why".
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> OnFile<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|why| Error::new(format!("cannot {verb} {}: {why}", path.as_ref().display())))
    }
}
