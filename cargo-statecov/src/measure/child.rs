//! Runs the tests, passing their output on as it comes.

use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anstyle::AnsiColor;
use statecov_runtime::layout::clue;
use statecov_runtime::layout::harness::OUTPUT_VARIABLE;

use super::capture::{self, Capture};
use super::harness::{self, Listener};
use super::outcomes::Outcomes;
use super::signals::Relay;
use super::uncompiled::Uncompiled;
use super::{Job, Setup, Tool};
use crate::console;
use crate::error::{Error, Exit, OnFile, Result};
use crate::workspace::Workspace;

/// How long output is awaited after cargo has ended. A daemon that a test left may never close the pipe.
const LINGER: Duration = Duration::from_millis(300);

/// nextest's exit codes for its command line, a filterset, an experimental feature and its configuration.
const NEXTEST_USAGE: [i32; 5] = [2, 92, 94, 95, 96];
/// Those for a build, `cargo metadata`, an archive, a list of tests or a set-up script that failed.
const NEXTEST_UNSTARTED: [i32; 5] = [101, 102, 103, 104, 105];

/// How a run ended.
pub(super) struct Finished {
    pub exit: Exit,
    pub outcomes: Outcomes,
    pub uncompiled: Uncompiled,
}

/// What comes through a pipe from cargo.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    /// Its stdout, or both of its streams.
    Output,
    Errors,
}

pub(super) fn run(workspace: &Workspace, setup: &Setup, job: &Job) -> Result<Finished> {
    if job.words.has(&["--no-run"]) {
        return Ok(Finished {
            exit: Exit::Success,
            outcomes: Outcomes::new(Vec::new(), Exit::Success),
            uncompiled: Uncompiled::default(),
        });
    }
    let program = workspace.cargo.plain.cargo();
    let signals = Relay::start().cannot("watch for signals to", program)?;
    #[cfg(target_os = "linux")]
    let lost = super::lost::Watch::start(&setup.settings.data_folder);
    let (mut child, pipes) = start(workspace, setup, job).cannot("start", program)?;
    signals.direct_to(&child);

    let has_events = job.tool.prints_events(&job.words);
    let mut listener = Listener::default();
    let mut uncompiled = Uncompiled::default();
    let mut echo = Echo::new(job.spares_stdout);
    let (mut line, mut error_line) = (Vec::new(), Vec::new());
    let hear = |stream: Stream, piece: &[u8]| {
        if stream == Stream::Errors {
            // As for stdout, the tests go on if nobody reads.
            let _ = io::stderr().write_all(piece);
            error_line.extend(piece);
            if piece.ends_with(b"\n") || error_line.len() > harness::LONGEST_LINE {
                uncompiled.hear(&plain(&std::mem::take(&mut error_line)));
            }
            return;
        }
        let piece = listener.take_marks(piece);
        line.extend(&piece);
        if !has_events {
            echo.show(&piece, &line);
        }
        if piece.ends_with(b"\n") {
            let text = plain(&line);
            if has_events {
                listener.hear_nextest(&text);
            } else {
                listener.hear(&text);
                uncompiled.hear(&text);
            }
        }
        if piece.ends_with(b"\n") || line.len() > harness::LONGEST_LINE {
            line.clear();
        }
    };
    let status = if setup.is_remote {
        follow_target(&mut child, pipes, &setup.settings.data_folder, hear)?
    } else {
        follow(&mut child, pipes, hear);
        child.wait().cannot("wait for", program)?
    };
    let mut passed = listener.suites.iter().flat_map(|it| &it.passed);
    if let Some(doctest) = passed.find(|it| setup.is_remote && it.contains(clue::LINE)) {
        let why = "rustdoc keeps what a doctest sends on this target; leave doctests out with `--lib --tests`";
        capture::note_damage(&setup.settings.data_folder, doctest, why)
            .cannot("write in", &setup.settings.data_folder)?;
    }
    #[cfg(target_os = "linux")]
    lost.map_or(Ok(()), super::lost::Watch::finish)
        .cannot("write in", &setup.settings.data_folder)?;

    if signals.finish(status) {
        console::aside("\n");
        console::warn("interrupted; only what ran until now is recorded");
        return Ok(Finished {
            exit: Exit::Interrupted,
            outcomes: Outcomes::new(listener.suites, Exit::Interrupted),
            uncompiled: Uncompiled::default(),
        });
    }
    if matches!(job.tool, Tool::Nextest | Tool::Archive) && !status.success() {
        match status.code() {
            Some(code) if NEXTEST_USAGE.contains(&code) => {
                return Err(Error::already_shown(Exit::Usage));
            }
            Some(code) if NEXTEST_UNSTARTED.contains(&code) => {
                return Err(Error::already_shown(Exit::Failure));
            }
            _ => {}
        }
    }
    let exit = if status.success() {
        Exit::Success
    } else {
        Exit::Failure
    };
    Ok(Finished {
        exit,
        outcomes: Outcomes::new(listener.suites, exit),
        uncompiled,
    })
}

fn plain(line: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string()
}

/// Starts cargo, with a pipe from it if its output tells which tests passed.
fn start(
    workspace: &Workspace,
    setup: &Setup,
    job: &Job,
) -> io::Result<(Child, Vec<(Stream, PipeReader)>)> {
    let mut arguments = job.tool.run_arguments(&job.words);
    // Where both streams end up in one place, they must share the pipe to stay in order.
    let is_heard = job.tool == Tool::Test || setup.is_remote;
    let joins_streams = is_heard && (job.spares_stdout || streams_meet());
    let takes_errors = joins_streams || setup.is_remote || (is_heard && is_uncaptured(job));
    if takes_errors && console::has_color() && !job.words.has(&["--color"]) {
        arguments.insert(1, "--color=always".into());
    }
    let mut command = setup.cargo(workspace, &arguments);
    if job.tool.prints_events(&job.words) {
        command.env("NEXTEST_EXPERIMENTAL_LIBTEST_JSON", "1");
    } else if !is_heard {
        if job.spares_stdout {
            command.stdout(io::stderr());
        }
        return Ok((command.spawn()?, Vec::new()));
    }
    let (reader, writer) = io::pipe()?;
    command.env(&*OUTPUT_VARIABLE.to_string_lossy(), pipe_name(&writer)?);
    let mut pipes = vec![(Stream::Output, reader)];
    if joins_streams {
        command.stderr(writer.try_clone()?);
    } else if takes_errors {
        let (reader, writer) = io::pipe()?;
        command.stderr(writer);
        pipes.push((Stream::Errors, reader));
    }
    Ok((command.stdout(writer).spawn()?, pipes))
}

/// Whether the tests' output is not captured. rustdoc then tells only on stderr why a doctest does not compile.
fn is_uncaptured(job: &Job) -> bool {
    let mut words = job.words.trailing().iter();
    words.any(|it| it == "--nocapture" || it == "--no-capture")
        || std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|it| it != "0")
}

/// See [`OUTPUT_VARIABLE`].
#[cfg(unix)]
fn pipe_name(pipe: &PipeWriter) -> io::Result<String> {
    Ok(rustix::fs::fstat(pipe)?.st_ino.to_string())
}

#[cfg(windows)]
fn pipe_name(_: &PipeWriter) -> io::Result<String> {
    Ok(std::process::id().to_string())
}

fn streams_meet() -> bool {
    match (same_file::Handle::stdout(), same_file::Handle::stderr()) {
        (Ok(output), Ok(errors)) => output == errors,
        // Windows' console is no file.
        _ => io::stdout().is_terminal() && io::stderr().is_terminal(),
    }
}

/// Like [`follow`], for output that has a target's records in it, which are played and not handed on.
fn follow_target(
    child: &mut Child,
    pipes: Vec<(Stream, PipeReader)>,
    folder: &Path,
    mut take: impl FnMut(Stream, &[u8]),
) -> Result<ExitStatus> {
    let mut capture = Capture::new("the runner's output", folder);
    let (mut lines, mut played) = ([Vec::new(), Vec::new()], Ok(()));
    let mut end_line = |stream: Stream, line: &mut Vec<u8>| {
        match capture.take(line) {
            Ok(rest) => take(stream, rest),
            Err(error) => played = Err(error),
        }
        line.clear();
    };
    follow(child, pipes, |stream, piece| {
        let line = &mut lines[stream as usize];
        line.extend(piece);
        if piece.ends_with(b"\n") || line.len() > harness::LONGEST_LINE {
            end_line(stream, line);
        }
    });
    let status = child.wait().cannot("wait for", "cargo")?;
    for stream in [Stream::Output, Stream::Errors] {
        end_line(stream, &mut lines[stream as usize]);
    }
    let has_records = played.and_then(|()| capture.finish(!status.success()));
    if !has_records.cannot("play the target's records into", folder)? && status.success() {
        return Err(Error::new("the runner's output has no record from the target").help(
            "let the runner show the output of the `transport` under `[target]`; or save that output, and pass it to `report --log`",
        ));
    }
    Ok(status)
}

/// Hands on each piece of the piped streams, which ends at a line's end at the latest.
fn follow(
    child: &mut Child,
    pipes: Vec<(Stream, PipeReader)>,
    mut take: impl FnMut(Stream, &[u8]),
) {
    let (sender, chunks) = mpsc::sync_channel(16);
    for (stream, mut pipe) in pipes {
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut buffer)
                && sender.send((stream, buffer[..length].to_vec())).is_ok()
            {}
        });
    }
    drop(sender);
    let mut patience = LINGER;
    while !patience.is_zero() {
        let has_ended = child.try_wait().is_ok_and(|status| status.is_some());
        let start = Instant::now();
        let received = chunks.recv_timeout(LINGER);
        if has_ended {
            patience = patience.saturating_sub(start.elapsed());
        }
        let (stream, chunk) = match received {
            Ok(received) => received,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            take(stream, piece);
        }
    }
}

/// Shows the tests' output. libtest sees a pipe, so the colour of its verdicts is put back here.
struct Echo {
    to: Box<dyn Write>,
    colors: bool,
}

impl Echo {
    fn new(to_stderr: bool) -> Self {
        let colors = (to_stderr || io::stdout().is_terminal()) && console::has_color();
        Self {
            to: if to_stderr {
                Box::new(io::stderr())
            } else {
                Box::new(io::stdout())
            },
            colors,
        }
    }

    fn show(&mut self, piece: &[u8], line: &[u8]) {
        let mut shown = piece.to_vec();
        for (word, color) in [
            ("ok", AnsiColor::Green),
            ("FAILED", AnsiColor::Red),
            ("ignored", AnsiColor::Yellow),
        ] {
            if self.colors
                && line.starts_with(b"test ")
                && line
                    .trim_ascii_end()
                    .ends_with(format!(" ... {word}").as_bytes())
                && let Some(before) = piece.trim_ascii_end().strip_suffix(word.as_bytes())
            {
                let style = color.on_default();
                let painted = format!("{style}{word}{style:#}");
                shown.splice(before.len()..before.len() + word.len(), painted.bytes());
            }
        }
        // If nobody reads any more, the tests still run to their end and are still measured.
        let _ = self.to.write_all(&shown).and_then(|()| self.to.flush());
    }
}
