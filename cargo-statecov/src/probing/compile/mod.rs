//! Compiles one crate with as many probes as it will take.

mod ending;
mod survey;

use std::cell::{LazyCell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::{env, fs};

use path_clean::clean;
use statecov_analysis::krate::with_crate;
use statecov_analysis::load::{Build, Host};
use statecov_analysis::parts::Wanted;
use statecov_instrument::krate::{self, Fault, Planned, Request};
use statecov_instrument::machine::REFUSAL;
use statecov_instrument::names::TWIN_SUFFIX;
use statecov_instrument::options::Options;
use statecov_instrument::writes::Leads;
use tracing::debug;

use super::blame::{Attempt, Concessions};
use super::expander::ACTIVE_VARIABLE;
use super::fields::Unchecked;
use super::invocation::{Invocation, exit_code};
use super::mirror::{self, Contents, Mirror, Twins};
use super::remote::{self, Placement};
use super::settings::DATA_VARIABLE;
use super::stored::{self, UnitFolder};
use super::{Settings, bare, build_script, dep_info, diagnostic, leads, libraries, runtime};

/// More than the fall-back needs to work down to a function without probes, several times over.
const MOST_ROUNDS: usize = 24;

/// The name of the mirror in a unit's folder.
const MIRROR: &str = "mirror";

/// Why a crate has no probes if its original builds, though a check of that had failed.
const FAILED_ONCE: &str = "the compiler failed on it, and then did not";

/// rustc's code for a `panic_handler` beside std's.
const SECOND_HANDLER: &str = "E0152";

/// rustc's code for a library that was built against another copy of one that it needs.
const OTHER_COPY: &str = "E0460";

const OWN_HANDLER: &str =
    "it has its own `panic_handler`, and so can link neither the runtime nor a library's probes";

/// A crate that gets probes.
struct CrateBuild<'a> {
    settings: &'a Settings,
    /// With `cfg(coverage)`, and otherwise as cargo made it.
    plain: Invocation,
    name: &'a str,
    package_folder: PathBuf,
    working_folder: PathBuf,
    out_folder: PathBuf,
    /// From the workspace's root.
    root: PathBuf,
    folder: UnitFolder,
    mirror: Mirror,
    /// What its dependencies know of where states are.
    leads: Leads,
    /// Those that went into the paths which lead to the mirror. rustc no longer sees them.
    variables: RefCell<BTreeSet<String>>,
    original: OnceCell<Original>,
}

/// What rustc says of the crate without probes.
struct Original {
    compiles: bool,
    /// The files that it reads, as it names them.
    inputs: BTreeSet<PathBuf>,
}

/// How one compilation with probes ended.
enum Round {
    Done(ExitCode),
    Again,
    /// Probes are to blame, but not any that can be found.
    Hopeless(String),
    Faulty(Vec<Fault>),
    Unchecked(BTreeSet<Unchecked>),
}

pub fn run(settings: &Settings, invocation: &Invocation) -> io::Result<ExitCode> {
    let Some(build) = CrateBuild::new(settings, invocation)? else {
        debug!("no probes: this is not a member's code");
        // It may be a crate that a test builds in order to try a proc macro out.
        let mut command = invocation.command();
        return command
            .env(DATA_VARIABLE, &settings.data_folder)
            .status()
            .map(exit_code);
    };
    if invocation.is_build_script() {
        build_script::mark(&build.out_folder)?;
    }
    let is_reported = settings.members.contains(&build.package_folder);
    let code = if invocation.is_build_script() && !(is_reported && settings.include_build_script) {
        build_script::without_probes(invocation, &build.dep_info_path())?
    } else if is_reported {
        build.run()?
    } else {
        build.unreported()?
    };
    if code == ExitCode::SUCCESS {
        bare::keep_call(&build.plain, &build.dep_info_path())?;
    }
    Ok(code)
}

impl<'a> CrateBuild<'a> {
    /// None for cargo's queries, and for other workspaces.
    fn new(settings: &'a Settings, invocation: &'a Invocation) -> io::Result<Option<Self>> {
        let package_folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let (Some(name), Some(root), Some(out_folder)) = (
            invocation.value("--crate-name"),
            invocation.root(),
            invocation.value("--out-dir"),
        ) else {
            return Ok(None);
        };
        let is_member = settings.members.contains(&package_folder)
            || settings.unreported.contains(&package_folder);
        if !is_member || !invocation.is_part_of(&settings.build_folder) {
            return Ok(None);
        }
        let working_folder = env::current_dir()?;
        let root = if working_folder == settings.root && root.is_relative() {
            root.to_owned()
        } else {
            relative(&working_folder.join(root), &settings.root)
        };
        let folder = UnitFolder::new(
            settings,
            name,
            &(
                out_folder,
                invocation
                    .values("-C")
                    .find(|it| it.starts_with("metadata=")),
            ),
        )?;
        Ok(Some(Self {
            settings,
            plain: invocation
                .clone()
                .with((!settings.no_cfg_coverage).then_some("--cfg=coverage"))
                .with(["--check-cfg=cfg(coverage)"]),
            mirror: mirror_in(folder.path(MIRROR), &working_folder, settings),
            variables: RefCell::default(),
            original: OnceCell::new(),
            name,
            package_folder,
            working_folder,
            out_folder: out_folder.into(),
            root,
            folder,
            leads: leads::inherited(settings, invocation)?,
        }))
    }

    /// A call whose proc macros record for this unit, in place of any call before it.
    fn recording(&self, invocation: &Invocation) -> io::Result<Command> {
        let mut command = invocation.command();
        command.env(DATA_VARIABLE, self.folder.fresh_expansions()?);
        Ok(command)
    }

    /// Builds a member that the user has left out of the report.
    fn unreported(&self) -> io::Result<ExitCode> {
        let mut output = self.recording(&self.plain)?.output()?;
        if let Some(bare) = self.with_bare_libraries(&diagnostic::errors(&output.stderr))? {
            output = self.recording(&bare)?.output()?;
        }
        if output.status.success() {
            let info = dep_info::take(&self.dep_info_path(), None, &stored::stamp(self.settings)?)?;
            self.folder.store_unreported(&self.identity(info))?;
        }
        io::stdout().write_all(&output.stdout)?;
        io::stderr().write_all(&output.stderr)?;
        Ok(exit_code(output.status))
    }

    /// The plain call with libraries that have no probes, if their probes may be why it has these errors.
    fn with_bare_libraries(
        &self,
        errors: &[diagnostic::CompileError],
    ) -> io::Result<Option<Invocation>> {
        let is_sign =
            |it: &diagnostic::CompileError| [SECOND_HANDLER, OTHER_COPY].contains(&&*it.code);
        if !errors.iter().any(is_sign) {
            return Ok(None);
        }
        let mut copies = bare::Copies::new(self.folder.path("bare"))?;
        let invocation = copies.used_by(&self.plain)?;
        Ok((!copies.is_empty()).then_some(invocation))
    }

    fn run(&self) -> io::Result<ExitCode> {
        fs::create_dir_all(self.settings.script_folder())?;
        fs::create_dir_all(&self.settings.data_folder)?;
        let runtime = runtime::provide(self.settings, &self.plain, &self.out_folder)?;
        let mut linked = self
            .plain
            .clone()
            .without("--cap-lints", "")
            .with(["--cap-lints=allow"])
            .with(
                runtime
                    .iter()
                    .map(|it| format!("--extern=__statecov={}", it.display())),
            )
            .with([format!("-Ldependency={}", self.out_folder.display())])
            .with(diagnostic::lint_flags());
        if self.settings.stateful {
            linked = linked.with_debug_info();
        }
        let mut concessions = self.folder.concessions();
        let mut reason = "the fall-back did not come to an end".to_owned();
        let mut planned = self.plan(&concessions);
        for round in 1..=MOST_ROUNDS {
            debug!(round, ?concessions.hidden, ?concessions.data, concessions.needs_package, "compiling with probes");
            if !planned.faults.is_empty() {
                return self.refuse(&planned.faults);
            }
            match self.round(&linked, &planned, &mut concessions)? {
                Round::Done(code) => return Ok(code),
                Round::Again => planned = self.plan(&concessions),
                Round::Faulty(faults) => return self.refuse(&faults),
                Round::Unchecked(places) => {
                    return self.fail(places.iter().map(Unchecked::to_string));
                }
                Round::Hopeless(why) => {
                    reason = why;
                    break;
                }
            }
        }
        match self.unwatched(&planned, &reason) {
            Some(error) => self.fail([error]),
            None => self.without_probes(&reason),
        }
    }

    /// The error for a crate that has machines, and is to be built without probes.
    fn unwatched(&self, planned: &Planned, reason: &str) -> Option<String> {
        let (first, _) = planned.machines.first()?;
        let error = Unchecked {
            path: first.path.clone(),
            line: first.line,
            problem: format!(
                "the machines of crate `{}` cannot be watched, because it does not compile with probes: {reason}",
                self.name
            ),
            cure: "if the compiler had enough memory, please report this; until then, leave the package out with `--exclude`",
        };
        Some(error.to_string())
    }

    fn plan(&self, concessions: &Concessions) -> Planned {
        let Settings {
            root,
            stateful,
            include_tests,
            include_assertions,
            ..
        } = self.settings.clone();
        let edition = self
            .plain
            .value("--edition")
            .and_then(|year| year.parse().ok())
            .unwrap_or(2015);
        let own = self
            .settings
            .machines
            .iter()
            .enumerate()
            .filter(|(_, it)| it.package_folder == self.package_folder);
        let machines: Vec<Wanted> = own
            .map(|(position, it)| Wanted {
                position,
                named: &it.named,
                declaration: &it.declaration,
            })
            .collect();
        // Cargo sets this variable only for integration tests and benchmarks.
        let is_test_target = env::var_os("CARGO_TARGET_TMPDIR")
            .is_some_and(|folder| Path::new(&folder).starts_with(&self.settings.build_folder))
            || self
                .settings
                .examples
                .contains(&(self.name.to_owned(), clean(root.join(&self.root))));
        let options = LazyCell::new(|| {
            self.plain
                .clone()
                .with(["--print=cfg"])
                .command()
                .output()
                .ok()
        });
        let is_set = |option: &str| {
            let printed = options.as_ref().filter(|it| it.status.success())?;
            Some(
                String::from_utf8_lossy(&printed.stdout)
                    .lines()
                    .any(|line| line == option),
            )
        };
        let host = Host {
            variable: &|name| {
                self.variables.borrow_mut().insert(name.to_owned());
                env::var(name).ok()
            },
            locate: &|path| {
                let is_ours = clean(path).starts_with(&root) || self.is_generated(path);
                pathdiff::diff_paths(path, &root).filter(|_| is_ours)
            },
            is_generated: &|path| self.is_generated(path),
            mirror: &|path| self.mirror.of(path),
            libraries: &|user, name| libraries::named(&self.plain, user, name),
        };
        let build = Build {
            host: Some(&host),
            name: self.name,
            root: &self.root,
            edition,
            is_test_target,
            hidden: &concessions.hidden,
            is_set: &is_set,
            read: &|path| fs::read_to_string(root.join(path)).ok(),
        };
        let request = Request {
            base: &root,
            machines: &machines,
            values: &self.settings.values,
            leads: &self.leads,
            judged: &concessions.judged,
            is_spared: &|source, name| super::exported::is_spared(self.settings, source, name),
            options: &Options {
                stateful,
                metrics: self.settings.metrics,
                include_tests,
                include_generated: self.settings.include_generated,
                include_assertions,
                keeps_journal: self.settings.test_modules.is_some(),
                always_links: self.settings.blocks.any(),
                with_history: self.settings.with_history.clone(),
                reads_twins: concessions.twins == Twins::Given,
            },
        };
        with_crate(&build, |it| krate::plan(it, &request))
    }

    /// The call for the copy of the crate in a mirror.
    fn in_mirror(&self, linked: &Invocation, mirror: &Mirror) -> Invocation {
        let remappings = mirror.remappings(self.plain.values("--remap-path-prefix"));
        let probed = linked.clone().with(remappings);
        match self.plain.root() {
            Some(root) => probed.with_root(&mirror.of(root)),
            None => probed,
        }
    }

    /// Fills a mirror with these texts of the planned files, and with what else the crate reads.
    fn fill<'t>(
        &self,
        mirror: &Mirror,
        planned: &Planned,
        texts: impl Iterator<Item = &'t str>,
        concessions: &Concessions,
    ) -> io::Result<BTreeMap<PathBuf, &'t str>> {
        let root = &self.settings.root;
        let paths = planned.files.iter().map(|it| clean(root.join(&it.path)));
        let files = paths.zip(texts).collect();
        let routes = planned.routes.iter().chain(&planned.data_files);
        let mut routes: Vec<PathBuf> = routes.map(|it| root.join(it)).collect();
        let inputs = concessions.inputs.iter();
        routes.extend(inputs.map(|it| self.working_folder.join(it)));
        if concessions.needs_package {
            routes.extend(mirror::small_files(&self.package_folder, usize::MAX));
        }
        let contents = Contents {
            probed: &files,
            routes: &routes,
            twins: concessions.twins,
        };
        mirror.make(&self.working_folder, &contents).map(|()| files)
    }

    /// `linked` is the call with the runtime, for no mirror yet.
    fn round(
        &self,
        linked: &Invocation,
        planned: &Planned,
        concessions: &mut Concessions,
    ) -> io::Result<Round> {
        let survey = self.start_survey(linked, planned, concessions)?;
        let attempt = |concessions: &Concessions| {
            Vec::from_iter(planned.files.iter().map(|it| Attempt::new(it, concessions)))
        };
        let (root, probed) = (&self.settings.root, &self.in_mirror(linked, &self.mirror));
        let compiled = attempt(concessions);
        let texts = compiled.iter().map(|it| &*it.probed.text);
        let files = self.fill(&self.mirror, planned, texts, concessions)?;
        let test_modules = self
            .settings
            .test_modules
            .as_deref()
            .filter(|_| self.plain.has("--test"))
            .unwrap_or_default();
        let has_test_modules = super::test_module::declare(
            test_modules,
            &clean(root.join(&self.root)),
            planned.names_itself,
            &self.mirror,
            &files,
        )?;
        let is_firmware = self.plain.is_remote() && self.plain.is_program();
        if let Some(sender) = self.settings.remote.sender().filter(|_| is_firmware) {
            self.mirror.append(&clean(root.join(&self.root)), &sender)?;
        }
        let placing = (concessions.placement == Placement::InRam)
            .then(|| remote::placing_flag(&self.folder.path("ram.x")));
        let output = self.compile(&probed.clone().with(placing.transpose()?), true)?;
        // A survey changes no text, only what is said of the probes that were left out.
        let surveyed;
        let attempts = match survey {
            None => &compiled,
            Some(survey) => {
                if !self.finish_survey(survey, planned, concessions)? {
                    return Ok(Round::Again);
                }
                surveyed = attempt(concessions);
                &surveyed
            }
        };
        if output.status.success() {
            let info = dep_info::take(
                &self.dep_info_path(),
                Some(&self.mirror),
                &stored::stamp(self.settings)?,
            )?;
            if is_firmware
                && concessions.placement == Placement::Usual
                && remote::is_unplaced(&info.outputs)
            {
                concessions.placement = Placement::InRam;
                return Ok(Round::Again);
            }
            return self.finish(planned, attempts, info, concessions, &output);
        }
        let errors = diagnostic::errors(&output.stderr);
        if !self.original()?.compiles {
            if let Some(bare) = self.with_bare_libraries(&errors)? {
                return self.as_written(&bare, OWN_HANDLER).map(Round::Done);
            }
            if self.suspect_macros(&errors, planned)? {
                if super::exported::can_retry() {
                    diagnostic::print_error(
                        "the probes in another crate's macro may be at fault; statecov will build again without them",
                    );
                    return Ok(Round::Done(ExitCode::FAILURE));
                }
                diagnostic::print_warning(
                    "the probes in another crate's macro may be at fault\n  help: if this compiles under plain cargo, run `cargo statecov test` once, which leaves them out from then on",
                );
            }
            return self.without_probes(FAILED_ONCE).map(Round::Done);
        }
        if self.learn_inputs(concessions)? {
            return Ok(Round::Again);
        }
        if is_firmware && errors.iter().all(|it| it.places.is_empty()) {
            if concessions.placement == Placement::InRam
                && errors
                    .iter()
                    .any(|it| it.notes.contains("region 'RAM' not declared"))
            {
                concessions.placement = Placement::Anywhere;
                return Ok(Round::Again);
            }
            return self.refuse_firmware(&output).map(Round::Done);
        }
        if is_firmware && let Some(error) = errors.iter().find(|it| self.is_in_sender(it, &files)) {
            let message = format!(
                "`transport` under `[target]` must be a function of `&[u8]` that crate `{}` can call: {}",
                self.name, error.message
            );
            return self.fail([message]).map(Round::Done);
        }
        debug!(?errors, "only the original compiles");
        // Probes are only in the mirror, so an error elsewhere is in a driver, and the user's to see.
        let is_drivers = |error: &diagnostic::CompileError| {
            let file = error.places.first().map(|(file, _)| Path::new(file));
            file.is_some_and(|file| {
                file.is_absolute()
                    && self.mirror.original(file).is_none()
                    && !files.contains_key(file)
            })
        };
        for test_module in test_modules {
            if test_module.drop_guesses(&errors)? {
                return Ok(Round::Again);
            }
        }
        let is_refused = errors.iter().any(|it| it.message.starts_with(REFUSAL));
        if is_refused || (has_test_modules && errors.iter().all(is_drivers)) {
            return io::stderr()
                .write_all(&diagnostic::for_user(&output.stderr))
                .map(|()| Round::Done(ExitCode::FAILURE));
        }
        let reason = errors
            .first()
            .map_or_else(|| "rustc failed".to_owned(), |error| error.message.clone());
        if errors.iter().any(|error| error.code == SECOND_HANDLER) {
            return Ok(Round::Hopeless(OWN_HANDLER.to_owned()));
        }
        if errors.iter().any(diagnostic::CompileError::lacks_file) && !concessions.needs_package {
            concessions.needs_package = true;
            return Ok(Round::Again);
        }
        let lacks_twin = |error: &diagnostic::CompileError| error.message.contains(TWIN_SUFFIX);
        if concessions.twins == Twins::Given && errors.iter().any(lacks_twin) {
            concessions.twins = Twins::Unreachable;
            return Ok(Round::Again);
        }
        // The length or the text of a probed file may be what does not compile.
        if concessions.try_twins(planned) {
            return Ok(Round::Again);
        }
        let message = format!("its `state` or `event` does not compile: {reason}");
        let faulty_macro = Round::Faulty(vec![Fault {
            machine: String::new(),
            message,
        }]);
        if errors.iter().any(|error| error.from_our_macro) && self.macro_is_faulty(probed)? {
            return Ok(faulty_macro);
        }
        let find = |name: &str| self.position_of(planned, name);
        Ok(match concessions.make(&errors, &find, attempts) {
            Ok(true) => Round::Again,
            Ok(false) if !std::mem::replace(&mut concessions.needs_package, true) => Round::Again,
            // The macro may have been called by another name.
            Ok(false) if self.macro_is_faulty(probed)? => faulty_macro,
            Ok(false) if concessions.spare_macros(attempts, &reason) => Round::Again,
            Ok(false) => Round::Hopeless(reason),
            Err(fault) => Round::Faulty(vec![fault]),
        })
    }

    /// Whether an error lies after the end of the probed root, where the call of the transport is.
    fn is_in_sender(
        &self,
        error: &diagnostic::CompileError,
        files: &BTreeMap<PathBuf, &str>,
    ) -> bool {
        let root = clean(&self.root);
        let end = files
            .get(&self.settings.root.join(&root))
            .map_or(usize::MAX, |it| it.len());
        let is_there = |(file, bytes): &(String, std::ops::Range<usize>)| {
            self.source_named(file.as_ref()) == root && bytes.start > end
        };
        error.places.first().is_some_and(is_there)
    }

    /// The position among the planned files of one that rustc names.
    fn position_of(&self, planned: &Planned, name: &str) -> Option<usize> {
        let path = self.source_named(Path::new(name));
        planned
            .files
            .iter()
            .position(|file| Path::new(&file.path) == path)
    }

    /// Names the macros of the workspace's other crates in which the errors lie. False if there are none.
    fn suspect_macros(
        &self,
        errors: &[diagnostic::CompileError],
        planned: &Planned,
    ) -> io::Result<bool> {
        let mut found = false;
        for (name, file) in errors.iter().flat_map(|error| &error.macros) {
            let path = self.source_named(Path::new(file));
            let is_own = planned.files.iter().any(|it| Path::new(&it.path) == path);
            let file = self.settings.root.join(&path);
            if !is_own
                && self
                    .settings
                    .members
                    .iter()
                    .any(|member| clean(&file).starts_with(member))
            {
                found |= super::exported::suspect(self.settings, &file, name)?;
            }
        }
        Ok(found)
    }

    fn compile(&self, invocation: &Invocation, with_machines: bool) -> io::Result<Output> {
        let this = env::current_exe()?;
        let mut command = self.recording(invocation)?;
        verdict(command.envs(with_machines.then_some((ACTIVE_VARIABLE, this))))
    }

    /// The same call, but only as far as it takes to `emit` this, and with no output for cargo.
    fn checking(&self, invocation: &Invocation, emit: &str) -> Invocation {
        let scratch = format!("--out-dir={}", self.folder.path("check").display());
        invocation
            .clone()
            .without("--emit", "")
            .without("--out-dir", "")
            .without("-C", "incremental=")
            .with([format!("--emit={emit}"), scratch])
    }

    fn original(&self) -> io::Result<&Original> {
        if let Some(original) = self.original.get() {
            return Ok(original);
        }
        let list = self.folder.path("original.d");
        fs::write(&list, "")?;
        let checking = self.checking(&self.plain, "metadata");
        let checking = checking.with([format!("--emit=dep-info={}", list.display())]);
        let original = Original {
            compiles: verdict(&mut checking.command())?.status.success(),
            inputs: dep_info::inputs(&list)?.into_iter().collect(),
        };
        Ok(self.original.get_or_init(|| original))
    }

    /// Has the next mirror hold all that the original reads. False if this one does.
    fn learn_inputs(&self, concessions: &mut Concessions) -> io::Result<bool> {
        let inputs = self.original()?.inputs.iter();
        let lacking = inputs.filter(|it| it.is_file() && !self.mirror.of(it).exists());
        let known = concessions.inputs.len();
        concessions.inputs.extend(lacking.cloned());
        Ok(concessions.inputs.len() > known)
    }

    /// Whether the errors come from what our macros added, which cannot be given up bit by bit.
    fn macro_is_faulty(&self, probed: &Invocation) -> io::Result<bool> {
        let passes = |with_machines| {
            self.compile(&self.checking(probed, "metadata"), with_machines)
                .map(|it| it.status.success())
        };
        // Both pass if it is only linking that fails.
        Ok(self.settings.stateful && passes(false)? && !passes(true)?)
    }

    fn dep_info_path(&self) -> PathBuf {
        let stem = self.plain.output_stem().unwrap_or_default();
        self.out_folder.join(stem).with_added_extension("d")
    }

    /// A path as rustc gives it, from the workspace's root.
    fn source_named(&self, name: &Path) -> PathBuf {
        let original = self
            .mirror
            .original(name)
            .unwrap_or_else(|| name.to_owned());
        relative(&self.working_folder.join(original), &self.settings.root)
    }

    fn is_generated(&self, path: &Path) -> bool {
        clean(self.settings.root.join(path)).starts_with(&self.settings.build_folder)
    }
}

fn mirror_in(folder: PathBuf, working_folder: &Path, settings: &Settings) -> Mirror {
    Mirror::new(
        folder,
        working_folder,
        &[&settings.root, &settings.build_folder],
    )
}

/// Runs the compiler. One that is killed or crashes has said nothing of the code.
fn verdict(compiler: &mut Command) -> io::Result<Output> {
    /// rustc's for errors, and for a panic.
    const CODES: [i32; 3] = [0, 1, 101];
    let output = compiler.output()?;
    if output.status.code().is_some_and(|it| CODES.contains(&it)) {
        return Ok(output);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().filter(|it| !it.starts_with('{')).take(5);
    Err(io::Error::other(format!(
        "the compiler ended with {}{}\n  help: it may have run out of memory; give it more, or pass `--jobs 1`",
        output.status,
        String::from_iter(said.map(|it| format!("\n  {it}"))),
    )))
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    pathdiff::diff_paths(clean(path), base).unwrap_or_else(|| path.to_owned())
}
