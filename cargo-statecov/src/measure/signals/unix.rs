//! SIGINT and SIGTERM, which may have come to this process alone.

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::Interruption;

pub fn listen() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || signals.forever().for_each(receive));
    Ok(())
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(SIGINT | SIGTERM))
}

fn receive(number: i32) {
    let Some(Interruption { child, is_repeated }) = super::interrupt() else {
        let _ = signal_hook::low_level::emulate_default_handler(number);
        return;
    };
    let signal = match number {
        _ if is_repeated => Signal::KILL,
        // A terminal has sent it to all of them already, and a second Ctrl-C tells many a program to quit at once.
        SIGINT if is_in_foreground() => return,
        SIGINT => Signal::INT,
        _ => Signal::TERM,
    };
    for process in family(child.cast_signed())
        .into_iter()
        .filter_map(Pid::from_raw)
    {
        // It may have ended by now.
        let _ = kill_process(process, signal);
    }
}

fn is_in_foreground() -> bool {
    let stdin = io::stdin();
    stdin.is_terminal() && rustix::termios::tcgetpgrp(stdin) == Ok(rustix::process::getpgrp())
}

/// A process and its descendants. Cargo does not pass a signal on to its tests.
fn family(parent: i32) -> Vec<i32> {
    let listed = children(parent);
    let children = listed.split_whitespace().filter_map(|id| id.parse().ok());
    [parent]
        .into_iter()
        .chain(children.flat_map(family))
        .collect()
}

#[cfg(target_os = "linux")]
fn children(parent: i32) -> String {
    let threads = std::fs::read_dir(format!("/proc/{parent}/task"))
        .into_iter()
        .flatten()
        .flatten();
    threads
        .filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok())
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn children(parent: i32) -> String {
    let listed = std::process::Command::new("pgrep")
        .args(["-P", &parent.to_string()])
        .output();
    String::from_utf8_lossy(&listed.map(|it| it.stdout).unwrap_or_default()).into_owned()
}
