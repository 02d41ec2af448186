//! A bounded log of the calls into machines, in order, for scenarios. It is off unless [`VARIABLE`] is set.
//!
//! Each line is a [`Kind::Journal`] record in the process's data file, which can be read while it runs.
//! It has a kind, a thread, nanoseconds, and the kind's own fields, with tabs between them.

extern crate std;

use core::ffi::CStr;
use core::fmt::{self, Debug, Write as _};

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::string::String;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use super::outcome::Event;
use super::steps::Step;
use super::{Method, follow};
use crate::layout::{Kind, sample};
use crate::store::{self, NameId};
use crate::table::List;
use crate::{sys, thread};

/// Turns the journal on, whatever its value.
pub const VARIABLE: &CStr = c"STATECOV_JOURNAL";
/// Starts the command's answer to a stub.
pub const REPLY: &str = "reply";
/// The most lines that one process writes.
pub const MOST_LINES: usize = 100_000;
/// The most bytes of one value. A longer one counts as unknown.
const LONGEST_VALUE: usize = 4096;

static START: OnceLock<Instant> = OnceLock::new();
static LINES: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn is_wanted() -> bool {
    sys::variable(VARIABLE).is_some()
}

/// One field as it is written.
struct Field(List<u8>);

impl fmt::Write for Field {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(
            text.bytes()
                .map(|byte| if byte.is_ascii_control() { b' ' } else { byte }),
        );
        if self.0.len() > LONGEST_VALUE {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

struct Line(List<u8>);

impl Line {
    /// Adds a field, which is empty if it cannot be written.
    fn with(mut self, text: impl fmt::Display) -> Self {
        let mut field = Field(List::new());
        self.0.push(b'\t');
        if write!(field, "{text}").is_ok() {
            self.0.extend(field.0.iter().copied());
        }
        self
    }

    /// The user's `Debug` runs here, and covers nothing.
    fn with_value(self, value: Option<&dyn Debug>) -> Self {
        let Some(value) = value else {
            return self.with("");
        };
        let _muted = thread::Muted::new();
        self.with(format_args!("{value:?}"))
    }

    fn with_arguments(self, values: &[(&str, Option<&dyn Debug>)]) -> Self {
        values.iter().fold(self, |line, &(name, value)| {
            line.with(name).with_value(value)
        })
    }

    fn with_name(self, name: Option<NameId>) -> Self {
        self.with(name.map_or("", |name| store::with(|store| store.text(name))))
    }

    fn with_instance(self, step: Option<&Step>) -> Self {
        match step {
            Some(step) => self.with(step.instance.identity().0),
            None => self.with(""),
        }
    }
}

/// Adds a line for the program's own code. Inside the runtime the store may be locked, so none is added there.
fn write_from_outside(kind: &str, fields: impl FnOnce(Line) -> Line) {
    if !follow::is_on() && is_wanted() {
        thread::with(|_| write(kind, fields));
    }
}

fn write(kind: &str, fields: impl FnOnce(Line) -> Line) {
    if follow::is_on() {
        return;
    }
    let _errno = sys::KeepErrno::new();
    let start = START.get_or_init(Instant::now);
    let written = LINES.fetch_add(1, Relaxed);
    if written > MOST_LINES {
        return;
    }
    let mut line = Line(List::new());
    line.0
        .extend(if written == MOST_LINES { "cut" } else { kind }.bytes());
    let line = fields(
        line.with(core::ptr::from_ref(thread::local()).addr())
            .with(start.elapsed().as_nanos()),
    );
    store::with(|store| store.append_text(Kind::Journal, &line.0));
}

#[cold]
pub(super) fn enter(test: NameId, method: &Method, step: &Step, caller: Option<&Step>) {
    follow::see(step, step.state.map(|state| state.name()));
    write("enter", |line| {
        let line = line
            .with_name(Some(test))
            .with(method.machine.name)
            .with_instance(Some(step))
            .with(method.name);
        line.with_instance(caller)
            .with_name(step.state.map(|state| state.name()))
    });
}

#[cold]
pub(super) fn transition(step: &Step, to: NameId) {
    follow::see(step, Some(to));
    write("move", |line| {
        line.with_instance(Some(step)).with_name(Some(to))
    });
}

#[cold]
pub(super) fn leave(method: &Method, step: &Step) {
    write("leave", |line| match step.last_event {
        Event::Read(event) => line.with_instance(Some(step)).with_name(Some(event)),
        Event::Called(_) => line.with_instance(Some(step)).with(method.name),
    });
}

/// Logs the variables as a sample lists them. `kind` is `before` or `after`.
#[cold]
pub(super) fn values(kind: &str, step: &Step, text: &str) {
    let fields = text.split([sample::ENTRY, sample::FIELD]).skip(1);
    write(kind, |line| {
        fields.fold(line.with_instance(Some(step)), Line::with)
    });
}

/// A value, whose `get` gives its `Debug` if it has one.
pub struct Shown<'a, T>(pub &'a T);

/// What a [`Shown`] without `Debug` falls back on.
pub struct Opaque;

impl<'a, T: Debug> Shown<'a, T> {
    /// The value.
    pub fn get(&self) -> Option<&'a dyn Debug> {
        Some(self.0)
    }
}

impl<T> core::ops::Deref for Shown<'_, T> {
    type Target = Opaque;
    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

impl Opaque {
    /// Nothing.
    pub fn get(&self) -> Option<&'static dyn Debug> {
        None
    }
}

/// Notes the arguments of the call that has just begun.
pub fn arguments(machine: &str, method: &str, values: &[(&str, Option<&dyn Debug>)]) {
    write_from_outside("arguments", |line| {
        line.with(machine).with(method).with_arguments(values)
    });
}

/// Notes what the call that is about to end returns.
pub fn result(machine: &str, method: &str, value: Option<&dyn Debug>) {
    write_from_outside("result", |line| {
        line.with(machine).with(method).with_value(value)
    });
}

/// Says that the machines have been made.
pub fn ready() {
    write_from_outside("ready", |line| line);
}

/// What the command writes: a line with the number of a message, or one for a stub that starts with [`REPLY`].
struct Orders {
    messages: Mutex<Receiver<String>>,
    replies: Mutex<Receiver<String>>,
}

/// A thread reads them, since a stub may ask on another one while the test waits for its next message.
fn orders() -> &'static Orders {
    static ORDERS: OnceLock<Orders> = OnceLock::new();
    ORDERS.get_or_init(|| {
        let ((to_test, messages), (to_stubs, replies)) = (channel(), channel());
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(Result::ok) {
                let _ = match line.strip_prefix(REPLY) {
                    Some(reply) => to_stubs.send(reply.into()),
                    None => to_test.send(line),
                };
            }
        });
        Orders {
            messages: Mutex::new(messages),
            replies: Mutex::new(replies),
        }
    })
}

/// Waits for the command to name the test's next message. None when there is no more.
pub fn next() -> Option<usize> {
    let line = orders().messages.lock().ok()?.recv().ok()?;
    let message = line.trim().parse().ok()?;
    write_from_outside("send", |line| line);
    Some(message)
}

/// Notes a call of the stub that is this lifeline, and waits for the command to name its reply, if there is one.
pub fn ask(lifeline: usize, method: &str, values: &[(&str, Option<&dyn Debug>)]) -> Option<usize> {
    let replies = is_wanted().then(orders)?.replies.lock().ok()?;
    write_from_outside("stub", |line| {
        line.with(lifeline).with(method).with_arguments(values)
    });
    replies.recv().ok()?.trim().parse().ok()
}

/// Says that the test's message has been dealt with.
pub fn answer(value: Option<&dyn Debug>) {
    write_from_outside("answer", |line| line.with_value(value));
}
