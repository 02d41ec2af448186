//! rustc's JSON messages.

use std::io::Write;
use std::ops::Range;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

/// A compile error.
#[derive(Debug)]
pub struct CompileError {
    pub message: String,
    pub code: String,
    /// What stands below it, such as the words of the linker.
    pub notes: String,
    /// Whether it lies in what `#[statecov::machine]` or `record!` expanded to.
    pub from_our_macro: bool,
    /// Each file and range of bytes that it points to, the primary ones first.
    pub places: Vec<(String, Range<usize>)>,
    /// The macros in whose expansions it lies, each with the file that defines it.
    pub macros: Vec<(String, String)>,
}

impl CompileError {
    /// Whether a macro may have refused its input. Such errors have no code, and nor has a name that is not found.
    pub fn may_be_of_expansion(&self) -> bool {
        self.code.is_empty() && !self.message.starts_with("cannot find ")
    }

    /// Whether a file that is not there may be behind it. A macro of `core` would say so.
    pub fn may_lack_file(&self) -> bool {
        let is_of_core =
            |(_, file): &(String, String)| file.replace('\\', "/").contains("/library/core/src/");
        self.lacks_file() || !self.macros.first().is_some_and(is_of_core)
    }

    /// Whether it seems to be about a file that is not there, in the words of Unix or of Windows.
    pub fn lacks_file(&self) -> bool {
        ["o such file", "(os error 2)", "(os error 3)"]
            .iter()
            .any(|it| self.message.contains(it))
    }
}

/// The errors in rustc's output.
pub fn errors(output: &[u8]) -> Vec<CompileError> {
    let mut errors = Vec::new();
    for line in output.split(|&byte| byte == b'\n') {
        // rustc's closing count is an error too, and only its text tells it from a linker's.
        if let Ok(diagnostic) = serde_json::from_slice::<Diagnostic>(line)
            && diagnostic.level == DiagnosticLevel::Error
            && !diagnostic.message.starts_with("aborting due to")
        {
            errors.push(compile_error(diagnostic));
        }
    }
    errors
}

fn compile_error(mut diagnostic: Diagnostic) -> CompileError {
    let mut error = CompileError {
        code: diagnostic.code.map(|code| code.code).unwrap_or_default(),
        message: diagnostic.message,
        notes: diagnostic.children.iter().map(|it| &*it.message).collect(),
        from_our_macro: false,
        places: Vec::new(),
        macros: Vec::new(),
    };
    diagnostic.spans.sort_by_key(|span| !span.is_primary);
    let of_notes = diagnostic.children.iter().flat_map(|child| &child.spans);
    for mut span in diagnostic.spans.iter().chain(of_notes) {
        // From a place inside a macro, out through each call that led there.
        loop {
            error.places.push((
                span.file_name.clone(),
                span.byte_start as usize..span.byte_end as usize,
            ));
            let Some(call) = &span.expansion else { break };
            let name = &call.macro_decl_name;
            error.from_our_macro |= name.ends_with("machine]") || name.ends_with("record!");
            if let (Some(definition), Some(path)) = (&call.def_site_span, name.strip_suffix('!')) {
                let name = statecov_analysis::lex::last_name(path);
                error
                    .macros
                    .push((name.to_owned(), definition.file_name.clone()));
            }
            span = &call.span;
        }
    }
    error
}

/// Has cargo show an error as it shows rustc's.
pub fn print_error(message: &str) {
    print("error", message);
}

/// The same for a warning.
pub fn print_warning(message: &str) {
    print("warning", message);
}

fn print(level: &str, message: &str) {
    let diagnostic = serde_json::json!({
        "$message_type": "diagnostic", "message": message, "code": null, "level": level,
        "spans": [], "children": [], "rendered": format!("{level}: {message}\n\n"),
    });
    // There is nowhere else to report that this failed.
    let _ = writeln!(std::io::stderr(), "{diagnostic}");
}

/// The lint by which rustc tells us the types of operands.
pub const TYPE_LINT: &str = "unused_results";
/// The one by which it lists the uses of a state's field.
pub const FIELD_LINT: &str = "deprecated_in_future";
const OUR_LINTS: [&str; 2] = [TYPE_LINT, FIELD_LINT];

/// Turns those on, whatever the crate allows and however lints are capped.
pub fn lint_flags() -> [String; 2] {
    OUR_LINTS.map(|lint| format!("--force-warn={lint}"))
}

/// rustc's output without their messages, which the user did not ask for.
pub fn for_user(stderr: &[u8]) -> Vec<u8> {
    let is_ours = |line: &[u8]| {
        let code = serde_json::from_slice::<Diagnostic>(line)
            .ok()
            .and_then(|it| it.code);
        code.is_some_and(|it| OUR_LINTS.contains(&it.code.as_str()))
    };
    stderr
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|it| !is_ours(it))
        .flatten()
        .copied()
        .collect()
}
