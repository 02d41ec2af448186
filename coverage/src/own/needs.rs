//! Says what would have to be true for control to pass a place.

use statecov_analysis::lex::{self, last_name};
use statecov_instrument::map::Position;

use super::sources::{PlaceAt, Sources};
use crate::source::place::PlaceKind;
use crate::words::shortened;
use crate::{BranchKind, Deed, Span};

/// How many characters of source are quoted.
const LONGEST_QUOTE: usize = 70;

impl Sources<'_> {
    pub fn needs(&self, at: PlaceAt) -> String {
        let (place, file) = (self.place(at), at.function.0);
        let quote = |text: &str| format!("`{}`", shortened(text, LONGEST_QUOTE));
        let source = |span: Span| quote(&self.text(file, span));
        let line = || quote(self.line(file, place.span.start.line).trim());
        let branch = match place.kind {
            PlaceKind::Function => {
                return format!(
                    "`{}` is called",
                    last_name(&self.function(at.function).name)
                );
            }
            PlaceKind::Statement => return format!("{} is reached", line()),
            PlaceKind::Condition => return format!("{} is evaluated", source(place.span)),
            PlaceKind::Way(branch) => &self.plans[file.index()].map.branches[branch],
        };
        let tested = source(branch.site.span);
        let is_pattern = lex::words(&tested).next() == Some("let")
            && !self.text(file, branch.site.span).contains("&&");
        match (branch.kind, place.edge.deed) {
            (BranchKind::Match, _) => format!("{tested} matches {}", source(place.span)),
            (BranchKind::MacroArms, _) => format!("{tested} takes the arm with {}", line()),
            (BranchKind::Try, deed) => {
                // A line may have several, so the quote ends with this one.
                let Position { line, column } = place.span.end;
                let column = column.saturating_sub(LONGEST_QUOTE as u32);
                let start = Position { line, column };
                format!(
                    "{} {}",
                    source(Span {
                        start,
                        ..place.span
                    }),
                    deed.word()
                )
            }
            (BranchKind::For, Deed::True) => format!("{tested} gives an item"),
            (BranchKind::For, _) => format!("{tested} runs out"),
            (BranchKind::LetElse, Deed::True) => format!("{tested} matches its pattern"),
            (BranchKind::LetElse, _) => format!("{tested} does not match its pattern"),
            (_, Deed::True) if is_pattern => format!("{tested} matches"),
            (_, _) if is_pattern => format!("{tested} does not match"),
            (_, deed) => format!("{tested} is {}", deed.word()),
        }
    }
}
