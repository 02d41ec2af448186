//! Writes the reports.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::SystemTime;

use statecov_coverage::Coverage;
use statecov_coverage::document::Document;
use statecov_report::LcovOptions;
use statecov_report::html;

use crate::console;
use crate::error::{OnFile, Result};
use crate::options::{Format, Output};
use crate::store::{self, JSON, LCOV, PAGES};
use crate::workspace::Workspace;

/// Marks a folder of pages as ours to empty.
const MARKER: &str = ".statecov";

pub(super) fn write(workspace: &Workspace, coverage: &Coverage, output: &Output) -> Result<()> {
    let folder = output.output_dir.as_deref().unwrap_or(&workspace.folder);
    let root = if output.remap_path_prefix {
        Path::new("")
    } else {
        &workspace.root
    };
    let lcov = |summary_only| {
        let options = LcovOptions {
            root,
            mcdc: output.lcov_mcdc,
            functions: !output.skip_functions,
            summary_only,
        };
        statecov_report::lcov(coverage, options)
    };
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    let document = LazyLock::new(|| Document::new(coverage));
    // The pages take every core, but not all of the time.
    let (for_tools, for_people) = thread::scope(|scope| {
        let for_tools = scope.spawn(|| {
            stream(&folder.join(LCOV), |file| write!(file, "{}", lcov(false)))?;
            stream(&folder.join(JSON), |file| {
                // Only `--json` needs the whole document at once.
                if matches!(output.format(), Some(Format::Json)) {
                    statecov_report::write_json(&document, file)
                } else {
                    statecov_report::write_json(&Document::streamed(coverage), file)
                }
            })
        });
        let for_people = pages(coverage, output, &folder.join(PAGES));
        (for_tools.join(), for_people)
    });
    for_tools.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if let Some(format) = output.format() {
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        let text = match format {
            Format::Lcov => lcov(output.summary_only).to_string(),
            Format::Json if output.summary_only => statecov_report::json(&document.summarized()),
            Format::Json => statecov_report::json(&document),
            Format::LlvmJson => statecov_report::llvm_json(coverage, root, output.summary_only),
            Format::Cobertura => {
                statecov_report::cobertura(coverage, &workspace.root, now).to_string()
            }
            Format::Junit => statecov_report::junit(coverage).to_string(),
            Format::Codecov => statecov_report::codecov(coverage),
            Format::Text => statecov_report::listing(coverage).to_string(),
        };
        let destination = output.destination();
        console::deliver(text, destination.as_deref())?;
        if let Some(path) = destination {
            console::status("Saved", path.display());
        }
    }
    let index = folder.join(PAGES).join("index.html");
    for_people?;
    console::status(
        "Saved",
        format_args!("{}, with {LCOV} and {JSON}", index.display()),
    );
    let first = output
        .sections
        .first()
        .map(|section| index.with_file_name(&section.path));
    if let Some(page) = &first {
        console::status("Saved", page.display());
    }
    if output.open
        && let Err(error) = open::that_detached(first.unwrap_or(index))
    {
        console::warn(format_args!("cannot open a browser: {error}"));
    }
    Ok(())
}

/// Writes a file that may be too large to hold.
fn stream(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    let written = File::create(path).and_then(|file| {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        write(&mut file)?;
        file.flush()
    });
    written.cannot("write", path)
}

fn pages(coverage: &Coverage, output: &Output, folder: &Path) -> Result<()> {
    let is_ours = !folder.exists() || folder.join(MARKER).exists();
    if is_ours {
        store::remove(folder)?;
        console::deliver("", Some(&folder.join(MARKER)))?;
    }
    let (progress, failure) = (
        console::progress("Writing", coverage.files.len()),
        OnceLock::new(),
    );
    let write = |page: html::Page| {
        if let Err(error) = console::deliver(page.bytes, Some(&folder.join(page.path))) {
            failure.get_or_init(|| error);
        }
    };
    html::render_with(coverage, output.sections.clone(), &write, &|| {
        progress.inc(1)
    });
    failure.into_inner().map_or(Ok(()), Err)
}
