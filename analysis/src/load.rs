//! Finds and parses a crate's files, starting from its root.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use path_clean::PathClean;
use proc_macro2::TokenTree;

use crate::cfg::is_test_code;
use crate::include::{self, Evaluation};
pub use crate::modules::AbsolutePath;
use crate::modules::Reference;
use crate::parse::{self, Parsed};
use crate::position::Position;
use crate::{macro_call, syntax};

/// Deeper than any real crate, which ends a cycle of `#[path]` attributes.
const DEEPEST: usize = 48;

/// A crate, and how it is built.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    /// The crate's name.
    pub name: &'a str,
    /// Its root file, as `read` takes it.
    pub root: &'a Path,
    /// Such as 2021.
    pub edition: u16,
    /// Whether it is an integration test, a benchmark or an example.
    pub is_test_target: bool,
    /// Files that rustc read though no `mod` or `include!` could be seen to name them.
    pub hidden: &'a BTreeSet<PathBuf>,
    /// Whether it has a `cfg` option, spelled as `rustc --print cfg` does; none if that is not known.
    pub is_set: &'a dyn Fn(&str) -> Option<bool>,
    /// Gives a file's text.
    pub read: &'a dyn Fn(&Path) -> Option<String>,
    /// Without this, no absolute path is followed.
    pub host: Option<&'a Host<'a>>,
}

/// What is known of a build only while cargo compiles the crate.
pub struct Host<'a> {
    /// What `env!` gives.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// An absolute path as `read` takes it, if the file is the workspace's own or the build's.
    pub locate: &'a dyn Fn(&Path) -> Option<PathBuf>,
    /// Whether a build script wrote a file.
    pub is_generated: &'a dyn Fn(&Path) -> bool,
    /// The path by which the compiler reads the probed copy of a file.
    pub mirror: &'a dyn Fn(&Path) -> PathBuf,
    /// The libraries that a name may mean in a dependency, or without one, in the crate itself.
    pub libraries: &'a dyn Fn(Option<&Library>, &str) -> Vec<Library>,
}

/// A compiled dependency.
#[derive(PartialEq, Eq)]
pub struct Library {
    /// Its crate's own name.
    pub name: String,
    /// What rustc made of it.
    pub file: PathBuf,
    /// Its files of Rust, as `read` takes them.
    pub sources: Vec<PathBuf>,
}

impl Build<'_> {
    /// Whether a `cfg` predicate is known to hold.
    pub fn holds(&self, predicate: &syn::Meta) -> bool {
        let is_set = |option: &syn::Meta| match option {
            syn::Meta::NameValue(it) => (self.is_set)(&format!(
                "{}={}",
                syntax::text(&it.path),
                syntax::text(&it.value)
            )),
            name => (self.is_set)(&syntax::text(name)),
        };
        crate::cfg::settle(predicate, &is_set) == Some(true)
    }
}

/// One file of a crate.
pub struct Source {
    /// Without `.`, and with as few `..` as can be.
    pub path: String,
    /// Without a byte order mark.
    pub text: String,
    pub parsed: Rc<Parsed>,
    /// Its module's path from the crate's root.
    pub module: Vec<String>,
    /// Whether only test code leads to it.
    pub is_test: bool,
    /// Whether a build script wrote it.
    pub is_generated: bool,
    /// Where it refers to another of the crate's files, and by what path if that is absolute.
    pub references: Vec<(Position, Option<AbsolutePath>)>,
    /// If it is an included expression: when that is evaluated, and an item that holds it.
    expression: Option<(Evaluation, syn::File)>,
}

impl Source {
    /// Its tree, if it has one. An included expression stands in an item of its own.
    pub fn file(&self) -> Option<&syn::File> {
        let expression = self.expression.as_ref().map(|(_, file)| file);
        self.parsed.file.as_ref().ok().or(expression)
    }

    /// Notes an `include!` of it, which matters if it is an expression.
    fn include_at(&mut self, mut evaluation: Evaluation) {
        if let Some((earlier, _)) = self.expression {
            evaluation = evaluation.and(earlier);
        }
        if self.parsed.file.is_err() {
            let item = include::as_item(&self.parsed.tokens, evaluation);
            self.expression = item.map(|item| (evaluation, item));
        }
    }

    /// The strings in the arguments of its `include!` calls, and those that its other macros may pass to one.
    pub fn included(&self) -> Vec<String> {
        let mut strings = Vec::new();
        if !self.text.contains("include") && !self.text.contains(".rs\"") {
            return strings;
        }
        let mut add = |token: TokenTree| {
            strings.extend(syn::parse2(token.into()).map(|text: syn::LitStr| text.value()));
        };
        macro_call::each_call(self.parsed.tokens.clone(), &mut |name, arguments| {
            let name = syntax::plain(name);
            let takes_text = macro_call::is_standard_name(&name)
                || matches!(&*name, "concat" | "include_bytes" | "include_str");
            if name == "include" {
                syntax::each_token(arguments.stream(), &mut add);
            } else if !takes_text {
                arguments.stream().into_iter().for_each(&mut add);
            }
        });
        strings
    }

    /// The files that it includes as data by a literal path, as `read` takes them.
    pub fn data_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if self.text.contains("include_") {
            macro_call::each_call(self.parsed.tokens.clone(), &mut |name, arguments| {
                if include::reads_data(name) {
                    let path = syn::parse2::<syn::LitStr>(arguments.stream());
                    files.extend(path.map(|it| Path::new(&self.path).with_file_name(it.value())));
                }
            });
        }
        files
    }

    /// Why it could not be parsed. A file may also be one expression.
    pub fn error(&self) -> Option<&syn::Error> {
        let error = self.parsed.file.as_ref().err()?;
        syn::parse2::<syn::Expr>(self.parsed.tokens.clone())
            .is_err()
            .then_some(error)
    }
}

/// The files of a crate.
#[derive(Default)]
pub struct Sources {
    /// The root comes first.
    pub files: Vec<Source>,
    /// Every path by which rustc may open one of them.
    pub routes: BTreeSet<PathBuf>,
}

impl Sources {
    pub fn load(build: &Build) -> Self {
        let root = Reference {
            is_test: build.is_test_target,
            ..Reference::root(build.root)
        };
        let variable = |name: &str| (build.host?.variable)(name);
        // Each with the position of the file that it stands in.
        let mut pending: Vec<(Option<usize>, Reference)> = build
            .hidden
            .iter()
            .map(|route| (None, hidden(route, &root)))
            .collect();
        pending.push((None, root));

        let mut sources = Self::default();
        let mut positions = HashMap::new();
        while let Some((owner, mut reference)) = pending.pop() {
            let path = reference.route.clean();
            // A test target may take in the library's own source by `#[path]`.
            if build.is_test_target
                && reference.depth == 1
                && is_in_src(&path)
                && !is_in_src(build.root)
            {
                reference.is_test = false;
            }
            if !positions.contains_key(&path) {
                let Some(text) = (build.read)(&reference.route) else {
                    continue;
                };
                let text = text.trim_start_matches('\u{feff}');
                positions.insert(path.clone(), sources.files.len());
                sources.files.push(Source {
                    path: slashed(&path),
                    text: text.to_owned(),
                    parsed: parse::file(text, build.edition),
                    module: reference.module.clone(),
                    is_test: true,
                    is_generated: build.host.is_some_and(|host| (host.is_generated)(&path)),
                    references: Vec::new(),
                    expression: None,
                });
            }
            if let Some(owner) = owner {
                let known = &mut sources.files[owner].references;
                let entry = (reference.from, reference.absolute.clone());
                if !known.contains(&entry) {
                    known.push(entry);
                }
            }
            let position = positions[&path];
            let source = &mut sources.files[position];
            if let Some(evaluation) = reference.evaluation {
                source.include_at(evaluation);
            }
            reference.is_test |= source.file().is_some_and(|file| is_test_code(&file.attrs));

            // A file is searched again once product code turns out to lead to it.
            let is_news = sources.routes.insert(reference.route.clone())
                || (source.is_test && !reference.is_test);
            source.is_test &= reference.is_test;
            if is_news
                && reference.depth < DEEPEST
                && let Some(file) = source.file()
            {
                let found = reference.follow(file, &variable).into_iter().rev();
                let found = found.filter_map(|it| made_relative(it, build));
                pending.extend(found.map(|it| (Some(position), it)));
            }
        }
        sources
    }
}

/// A path as reports show it on every system, with `/` between its parts.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// None if the path is absolute and leads out of the workspace and its build.
fn made_relative(mut reference: Reference, build: &Build) -> Option<Reference> {
    if reference.route.is_absolute() {
        let locate = build.host?.locate;
        reference.route = locate(&reference.route)?;
        reference.folder = locate(&reference.folder)?;
    }
    Some(reference)
}

fn is_in_src(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "src")
}

/// Guesses what the `mod` that names a file would have told.
fn hidden(route: &Path, root: &Reference) -> Reference {
    let guessed = Reference::guessed(route);
    let inside = guessed
        .folder
        .strip_prefix(&root.folder)
        .unwrap_or(&guessed.folder);
    let module: Vec<String> = inside
        .iter()
        .map(|part| part.to_string_lossy().into_owned())
        .collect();
    let is_for_tests = |name: &String| matches!(name.rsplit('_').next(), Some("test" | "tests"));
    Reference {
        is_test: root.is_test || module.iter().any(is_for_tests),
        module,
        depth: 2,
        ..guessed
    }
}
