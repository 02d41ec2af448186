//! GitHub's workflow commands, which put notes on a pull request's lines.

use std::fmt;
use std::path::Path;

use statecov_coverage::{Coverage, Location, words};

/// How much an annotation matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It fails the run.
    Error,
    /// It is a gap.
    Warning,
}

/// One note.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// How much it matters.
    pub severity: Severity,
    /// The first line that it is about, and the last.
    pub lines: Option<(Location, u32)>,
    /// Its heading.
    pub title: String,
    /// Its text.
    pub message: String,
}

impl Annotation {
    /// The command's line. `prefix` leads from the repository's root to the workspace's.
    pub fn command(&self, prefix: &Path) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            f.write_str(if self.severity == Severity::Error {
                "::error "
            } else {
                "::warning "
            })?;
            if let Some((Location { path, line }, last)) =
                self.lines.as_ref().filter(|(first, _)| first.line > 0)
            {
                let path = statecov_analysis::load::slashed(&prefix.join(path));
                write!(f, "file={},line={line},endLine={last},", property(&path))?;
            }
            writeln!(
                f,
                "title={}::{}",
                property(&self.title),
                data(&self.message)
            )
        })
    }
}

/// As many as GitHub shows for one step, which is ten of each severity. The last then stands for the rest.
pub fn within_limits(annotations: impl IntoIterator<Item = Annotation>) -> Vec<Annotation> {
    const MOST: usize = 10;
    let (errors, warnings): (Vec<_>, Vec<_>) = annotations
        .into_iter()
        .partition(|it| it.severity == Severity::Error);
    let cut = |mut all: Vec<Annotation>| {
        if all.len() > MOST {
            let rest = all.split_off(MOST - 1);
            all.push(Annotation {
                severity: rest[0].severity,
                lines: None,
                title: "Coverage".to_owned(),
                message: format!("{} more are in the report.", rest.len()),
            });
        }
        all
    };
    [cut(errors), cut(warnings)].concat()
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// An error at each violation's write.
pub fn violations(coverage: &Coverage) -> impl Iterator<Item = Annotation> {
    coverage.machines.iter().flat_map(|machine| {
        machine.violations.iter().map(|violation| {
            let location = &violation.occurrence.location;
            let headline = words::headline(violation);
            let trace = words::trace(violation);
            Annotation {
                severity: Severity::Error,
                lines: Some((location.clone(), location.line)),
                title: format!("Violation in machine {}", machine.name),
                message: format!("{headline}\ntest: {}\ntrace: {trace}", violation.test),
            }
        })
    })
}

/// A warning at each uncovered arrow's line of its diagram.
pub fn uncovered_arrows(coverage: &Coverage) -> impl Iterator<Item = Annotation> {
    coverage
        .machines
        .iter()
        .filter_map(|machine| Some((machine, machine.spec.as_ref()?)))
        .flat_map(|(machine, spec)| {
            machine.uncovered().map(|arrow| {
                let place = &spec.model[arrow.id].place;
                Annotation {
                    severity: Severity::Warning,
                    lines: Some((place.into(), place.line)),
                    title: format!("Uncovered arrow in machine {}", machine.name),
                    message: format!("no test takes {}", words::arrow(arrow)),
                }
            })
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_command_or_start_another() {
        let annotation = Annotation {
            severity: Severity::Error,
            lines: Some((
                Location {
                    path: "a,b.rs".into(),
                    line: 3,
                },
                4,
            )),
            title: "x::y".into(),
            message: "100%\n::stop-commands::z".into(),
        };
        assert_eq!(
            annotation.command(Path::new("crates")).to_string(),
            "::error file=crates/a%2Cb.rs,line=3,endLine=4,title=x%3A%3Ay::100%25%0A::stop-commands::z\n"
        );
    }
}
