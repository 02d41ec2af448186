//! The process that runs a controller for one mission. See [`statecov_runtime::plant`].

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use statecov_runtime::plant::link::{BYTES, Link, Message, Side};
use statecov_runtime::plant::protocol::VARIABLE;

use super::silence::Silence;
use crate::error::{Error, OnFile, Result};

/// Dropping it ends it.
pub struct Peer {
    child: Child,
    link: Link,
    output: PathBuf,
    timeout: Duration,
    has_answered: bool,
    silence: Option<Silence>,
}

impl Peer {
    /// `link` and `output` are files for its messages and for what it prints.
    pub(super) fn start(
        mut command: Command,
        link: &Path,
        output: PathBuf,
        timeout: Duration,
    ) -> Result<Self> {
        // A file that is mapped cannot be cut short on every system.
        let file = fs::OpenOptions::new()
            .create(true)
            .write(true)
            .truncate(false)
            .open(link);
        file.and_then(|mut it| std::io::Write::write_all(&mut it, &vec![0; BYTES]))
            .cannot("write", link)?;
        let mapped = Link::open(&link.to_string_lossy(), Side::Command);
        command
            .env(VARIABLE, link)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        command.stderr(File::create(&output).cannot("create", &output)?);
        Ok(Self {
            link: mapped.ok_or_else(|| Error::new("cannot map the file").at(link.display()))?,
            child: command.spawn().cannot("start", command.get_program())?,
            output,
            timeout,
            has_answered: false,
            silence: None,
        })
    }

    /// Sends a message, which becomes the answer.
    pub fn ask(&mut self, message: &mut Message) -> Result<(), Silence> {
        self.silence.clone().map_or(Ok(()), Err)?;
        self.link.send(message);
        let (mut since, mut status) = (None, None::<ExitStatus>);
        let mut is_worth_waiting = || {
            status = self.child.try_wait().ok().flatten();
            status.is_none() && since.get_or_insert_with(Instant::now).elapsed() < self.timeout
        };
        if self.link.receive(message, &mut is_worth_waiting) {
            self.has_answered = true;
            return Ok(());
        }
        let silence = status.map_or(Silence::Late, |it| {
            Silence::death(it, &self.output, self.has_answered)
        });
        Err(self.silence.insert(silence).clone())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
