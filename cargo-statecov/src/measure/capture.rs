//! Picks the lines that a target has sent out of console output, and has them played into data files.
//!
//! A recorder keeps its knowledge for good, so each start of the target is played by a process of its own.

use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitCode, Stdio};
use std::{env, fs};

use statecov_runtime::machine::replay::{self, Fault};
use statecov_runtime::wire::{self, FIRST_DIGIT, LOG_FULL, MARK, NO_MEMORY};

use crate::probing::DATA_VARIABLE;

/// The only argument of such a process.
const PLAY: &str = "--play-what-a-target-sent";
/// The extension of a file among the data files that says what was lost.
pub(super) const DAMAGE: &str = "damage";

/// A player's exit codes, from 3 on.
const FAULTS: [(Fault, &str); 3] = [
    (Fault::Cut, "the records end in the middle of a message"),
    (
        Fault::Senseless,
        "the records make no sense; another version of statecov may have built the program",
    ),
    (
        Fault::TooManyTypes,
        "more than 256 types lie on the way to states",
    ),
];
const FIRST_FAULT: u8 = 3;

/// Whether the program that has written a data file is such a process.
pub(super) fn is_player(program: &str) -> bool {
    env::current_exe().is_ok_and(|own| own == Path::new(program))
}

/// Acts as a player, if that is how this process was started.
pub fn run_as_player() -> Option<ExitCode> {
    env::args_os().nth(1).filter(|it| it == PLAY)?;
    let fault = replay::play(BufReader::new(io::stdin())).err();
    let position = FAULTS.iter().position(|it| Some(it.0) == fault);
    Some(position.map_or(ExitCode::SUCCESS, |at| (FIRST_FAULT + at as u8).into()))
}

struct Player {
    child: Child,
    input: BufWriter<ChildStdin>,
    /// The number of the line that must come next.
    expected: u16,
}

/// Reads one console's output.
pub(super) struct Capture {
    /// What messages call it.
    name: String,
    folder: PathBuf,
    line: usize,
    player: Option<Player>,
    /// Whether what follows is of no use until the target starts again.
    is_lost: bool,
    has_records: bool,
}

/// A line's number and bytes. None if it is damaged.
fn decode(digits: &[u8]) -> Option<(u16, Vec<u8>)> {
    let (mut bytes, mut bits, mut count) = (Vec::new(), 0_u32, 0);
    for digit in digits {
        bits |= u32::from(digit.checked_sub(FIRST_DIGIT).filter(|&it| it < 64)?) << count;
        count += 6;
        if count >= 8 {
            bytes.push(bits as u8);
            (bits, count) = (bits >> 8, count - 8);
        }
    }
    let (checked, &sum) = bytes.split_last_chunk()?;
    let (&number, content) = checked.split_first_chunk()?;
    (wire::checksum(checked) == u16::from_le_bytes(sum))
        .then(|| (u16::from_le_bytes(number), content.to_vec()))
}

/// Leaves word among the data files that something was lost.
pub(super) fn note_damage(folder: &Path, place: &str, why: &str) -> io::Result<()> {
    let number = fs::read_dir(folder)?.count();
    fs::write(
        folder.join(format!("{number:06}.{DAMAGE}")),
        format!("{place}\n{why}"),
    )
}

impl Capture {
    /// The data files go to `folder`.
    pub fn new(name: impl ToString, folder: &Path) -> Self {
        Self {
            name: name.to_string(),
            folder: folder.to_owned(),
            line: 0,
            player: None,
            is_lost: false,
            has_records: false,
        }
    }

    /// Reads a line, and gives what is left of it for the user.
    pub fn take<'l>(&mut self, line: &'l [u8]) -> io::Result<&'l [u8]> {
        self.line += 1;
        let Some(at) = line
            .windows(MARK.len())
            .position(|it| it == MARK.as_bytes())
        else {
            return Ok(line);
        };
        self.has_records = true;
        // A log in memory ends in zeros.
        let digits = line[at + MARK.len()..]
            .split(|&it| it <= b' ')
            .next()
            .unwrap_or_default();
        let is = |notice: &str| notice.trim_end().as_bytes()[MARK.len()..] == *digits;
        match decode(digits) {
            Some((number, bytes)) => self.play(number, &bytes)?,
            None if is(NO_MEMORY) => {
                self.lose("the recorder's memory cannot be written; let the linker script put `.bss.*` in RAM")?
            }
            None if is(LOG_FULL) => self.lose("the log in memory is full; raise `ram` under `[target]`")?,
            None => self.lose("this record is cut or damaged")?,
        }
        Ok(&line[..at])
    }

    fn play(&mut self, number: u16, bytes: &[u8]) -> io::Result<()> {
        if number == 0 {
            // A reset may come at any time.
            self.end_player(true)?;
            self.start_player()?;
        }
        match &mut self.player {
            Some(player) if player.expected == number => {
                player.expected = number.checked_add(1).unwrap_or(1);
                // A player that has stopped says why by its exit code.
                let _ = player.input.write_all(bytes);
                Ok(())
            }
            Some(_) => self.lose("records are missing before this one"),
            None => self.lose("the records from the target's start are missing"),
        }
    }

    fn start_player(&mut self) -> io::Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command
            .arg(PLAY)
            .env(DATA_VARIABLE, &self.folder)
            .env_remove("NEXTEST_TEST_NAME");
        // Ctrl-C must not stop it before it has played all that came.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        let input = BufWriter::new(child.stdin.take().expect("stdin is piped"));
        self.player = Some(Player {
            child,
            input,
            expected: 0,
        });
        self.is_lost = false;
        Ok(())
    }

    fn end_player(&mut self, may_be_cut: bool) -> io::Result<()> {
        let Some(Player {
            mut child, input, ..
        }) = self.player.take()
        else {
            return Ok(());
        };
        drop(input);
        let status = child.wait()?;
        let position = status
            .code()
            .and_then(|it| usize::try_from(it - i32::from(FIRST_FAULT)).ok());
        match position.and_then(|at| FAULTS.get(at)) {
            Some((Fault::Cut, _)) if may_be_cut => {}
            Some((_, why)) => self.note(why)?,
            None if status.success() => {}
            None => self.note(&format!("playing the records ended with {status}"))?,
        }
        Ok(())
    }

    fn note(&self, why: &str) -> io::Result<()> {
        note_damage(&self.folder, &format!("{}:{}", self.name, self.line), why)
    }

    fn lose(&mut self, why: &str) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_lost, true) {
            self.note(why)?;
        }
        self.end_player(true)
    }

    /// Says whether there was any record. `may_be_cut` allows for a target that was stopped.
    pub fn finish(mut self, may_be_cut: bool) -> io::Result<bool> {
        self.end_player(may_be_cut)?;
        Ok(self.has_records)
    }
}
