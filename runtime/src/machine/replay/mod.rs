//! Plays what a target has [sent](crate::wire) to this process's recorder, which then writes the usual data file.
//!
//! The target's addresses are only ever compared. Each test, and each exception handler in it, is played by a thread of
//! its own, one at a time.

extern crate std;

mod decode;
mod script;

use core::ptr::without_provenance;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::boxed::Box;
use std::collections::HashMap;
use std::io::Read;
use std::string::String;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::vec::Vec;

use self::decode::{Decoder, Watched};
use super::guest::Guest;
use super::instance::Instance;
use super::place::Place;
use super::step::Call;
use super::watch::Watch;
use super::{Action, Arrival, Reason, Task, calls, lose};
use crate::count::{self, Moment};
use crate::layout::Loss;
use crate::thread;
use crate::wire::{self, Message};

/// What a test is called where the firmware names none.
const NO_TEST: &str = "firmware";

/// Whether this process is playing, so that its own stacks mean nothing.
pub(crate) static IS_PLAYING: AtomicBool = AtomicBool::new(false);

/// Why not all could be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The bytes end inside a message.
    Cut,
    /// They are of another version, or are no messages.
    Senseless,
    /// More than 256 types lie on the way to states.
    TooManyTypes,
}

/// A call that has not ended.
enum Open {
    Call(Call),
    Task(Task),
    Guest(Guest),
}

/// All that is known of the target. The thread whose turn it is has it.
struct Player {
    decoder: Decoder,
    /// The context of each of the target's moments.
    moments: Vec<Moment>,
    open: HashMap<u32, Open>,
}

/// Why a thread has handed the player back.
enum Turn {
    Test(String),
    Context(u32),
    Ended(Result<(), Fault>),
}

/// Plays all that a target has sent since it started. The process should then exit, and end no open call.
pub fn play(input: impl Read + Send + 'static) -> Result<(), Fault> {
    IS_PLAYING.store(true, Relaxed);
    let mut decoder = Decoder::new(Box::new(input));
    if decoder.byte()? != wire::VERSION {
        return Err(Fault::Senseless);
    }
    let mut player = Player {
        decoder,
        moments: std::vec![Moment::NOW],
        open: HashMap::new(),
    };
    let (back, returned) = mpsc::channel();
    let mut threads: HashMap<u32, (Sender<Player>, JoinHandle<()>)> = HashMap::new();
    let (mut test, mut context) = (String::from(NO_TEST), 0);
    loop {
        let (sender, _) = threads
            .entry(context)
            .or_insert_with(|| spawn(test.clone(), back.clone()));
        sender.send(player).expect("the thread is waiting");
        let turn;
        (player, turn) = returned.recv().expect("a sender is kept");
        match turn {
            Turn::Context(next) => context = next,
            Turn::Test(next) => {
                test = if next.is_empty() {
                    NO_TEST.into()
                } else {
                    next
                };
                for (_, (sender, thread)) in threads.drain() {
                    drop(sender);
                    thread.join().expect("it has only been waiting");
                }
            }
            Turn::Ended(result) => {
                core::mem::forget((player, threads));
                return result;
            }
        }
    }
}

/// The recorder takes a thread's name for its test.
fn spawn(test: String, back: Sender<(Player, Turn)>) -> (Sender<Player>, JoinHandle<()>) {
    let (sender, turns) = mpsc::channel::<Player>();
    let work = move || {
        for mut player in turns {
            thread::with(|_| ());
            let played =
                std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| player.take_turn()));
            let turn = played
                .unwrap_or(Err(Fault::Senseless))
                .unwrap_or_else(|fault| Turn::Ended(Err(fault)));
            let _ = back.send((player, turn));
        }
    };
    let thread = std::thread::Builder::new().name(test).spawn(work);
    (sender, thread.expect("a thread can be started"))
}

impl Watched {
    /// Makes its scripts the current ones.
    fn begin(self) -> Watch {
        script::CURRENT.set(self.scripts);
        Watch::played(
            without_provenance(self.address),
            self.of,
            self.reader,
            |_, out| script::read_watch(out),
        )
    }
}

impl Player {
    fn take_turn(&mut self) -> Result<Turn, Fault> {
        self.moments.push(count::now());
        loop {
            let Ok(code) = self.decoder.byte() else {
                return Ok(Turn::Ended(Ok(())));
            };
            let message = Message::of(code).ok_or(Fault::Senseless)?;
            match message {
                Message::Context => return Ok(Turn::Context(self.decoder.word()?)),
                Message::Test => {
                    let (module, name) = (self.decoder.text()?, self.decoder.text()?);
                    let path = module.split("::").skip(1).chain([name]);
                    return Ok(Turn::Test(Vec::from_iter(path).join("::")));
                }
                _ if wire::begins_moment(message) => {
                    self.play_call(message)?;
                    self.decoder.forgotten.drain(..).for_each(check_forgotten);
                    self.moments.push(count::now());
                }
                _ => self.play_count(message)?,
            }
        }
    }

    fn moment(&mut self) -> Result<Moment, Fault> {
        self.moments
            .get(self.decoder.address()?)
            .copied()
            .ok_or(Fault::Senseless)
    }

    fn play_count(&mut self, message: Message) -> Result<(), Fault> {
        match message {
            Message::Hit => {
                let probe = self.decoder.long()?;
                (0..self.decoder.word()?).for_each(|_| count::hit(probe));
            }
            Message::HitAt => count::hit_at(self.moment()?, self.decoder.long()?, ()),
            _ => {
                count::hit_large_vector(self.moment()?, self.decoder.long()?, self.decoder.long()?)
            }
        }
        Ok(())
    }

    fn watch(&mut self) -> Result<Watch, Fault> {
        self.decoder.watch().map(Watched::begin)
    }

    fn play_call(&mut self, message: Message) -> Result<(), Fault> {
        let opened = match message {
            Message::Enter => Open::Call(Call::plain(calls::enter(
                self.decoder.method()?,
                &self.watch()?,
            ))),
            Message::EnterTask => {
                Open::Task(Task::enter_erased(self.decoder.method()?, &self.watch()?))
            }
            Message::Frame => Open::Call(Call::frame(self.decoder.text()?)),
            Message::FrameTask => Open::Task(Task::frame_named(self.decoder.text()?)),
            Message::Leave => return self.leave(),
            Message::Meet | Message::MeetAt => return self.meet(message),
            Message::Pause
            | Message::Resume
            | Message::Wait
            | Message::Depart
            | Message::Cancel => {
                return self.tell_task(message);
            }
            _ => return self.play_reading(message),
        };
        self.open.insert(self.moments.len() as u32, opened);
        Ok(())
    }

    fn leave(&mut self) -> Result<(), Fault> {
        let call = self.decoder.word()?;
        let kept = self.decoder.flag()?.then(|| self.watch()).transpose()?;
        match (self.open.remove(&call).ok_or(Fault::Senseless)?, kept) {
            (Open::Call(call), Some(watch)) => call.1.keep(call.0, &watch),
            (Open::Task(task), Some(watch)) => {
                task.resume();
                task.keep_erased(watch);
            }
            _ => {}
        }
        Ok(())
    }

    fn tell_task(&mut self, message: Message) -> Result<(), Fault> {
        // One that began while the recorder was busy has no number.
        if let Some(Open::Task(task)) = self.open.get(&self.decoder.word()?) {
            match message {
                Message::Pause => task.pause(),
                Message::Resume => task.resume(),
                Message::Wait => task.wait(),
                Message::Depart => task.depart(),
                _ => task.cancel(),
            }
        }
        Ok(())
    }

    fn meet(&mut self, message: Message) -> Result<(), Fault> {
        let (call, function) = (self.decoder.word()?, self.decoder.text()?);
        let new = || Open::Guest(Guest::named(Some(function).filter(|it| !it.is_empty())));
        let Open::Guest(guest) = self.open.entry(call).or_insert_with(new) else {
            return Err(Fault::Senseless);
        };
        if message == Message::Meet {
            guest.meet_erased(self.decoder.machine()?, &self.decoder.watch()?.begin());
        } else {
            let places = self.decoder.places()?.begin();
            guest.meet_at(places.address, places.of);
        }
        Ok(())
    }

    fn play_reading(&mut self, message: Message) -> Result<(), Fault> {
        match message {
            Message::See => {
                use Action::*;
                let action = self.decoder.one_of(&[
                    Writing,
                    Written,
                    MaybeWritten,
                    Overwritten,
                    Lending,
                    Sampled,
                    Unrelated,
                ])?;
                let (site, places) = (self.decoder.site()?, self.decoder.places()?.begin());
                thread::with(|it| it.see(action, site, places.address, places.of))
            }
            Message::Claim => {
                let reason = self.decoder.one_of(&[
                    Reason::Write,
                    Reason::Loan,
                    Reason::Visit,
                    Reason::Birth,
                ])?;
                let (at, claim, watch) =
                    (self.decoder.text()?, self.decoder.claim()?, self.watch()?);
                thread::with(|it| it.claim(reason, at, claim, &watch))
            }
            Message::Arrive => {
                let arrival = self.decoder.one_of(&[
                    Arrival::First,
                    Arrival::Assigned,
                    Arrival::Returned,
                    Arrival::Enclosed,
                    Arrival::Continued,
                ])?;
                let (machine, site, watch) =
                    (self.decoder.machine()?, self.decoder.site()?, self.watch()?);
                thread::with(|it| it.arrive(arrival, machine, site, &watch))
            }
            Message::Event => {
                let (key, at, watch) = (self.decoder.long()?, self.decoder.text()?, self.watch()?);
                thread::with(|it| it.read_event(key, at, &watch))
            }
            Message::Arguments => {
                let (key, watch) = (self.decoder.long()?, self.watch()?);
                thread::with(|it| it.read_arguments(key, &watch))
            }
            _ => thread::with(|it| it.catch_up_all()),
        };
        Ok(())
    }
}

/// The target no longer sees writes at this address, which matters if a reference to it is still about.
fn check_forgotten(address: usize) {
    thread::with(|recorder| {
        let is_lent = |it: &Instance| it.lent_at.load(Relaxed) > 0 && it.test() == recorder.test;
        if Place::all_at(address)
            .filter_map(Place::instance)
            .any(is_lent)
        {
            lose(Loss::Forgotten, "statecov.toml");
        }
    });
}
