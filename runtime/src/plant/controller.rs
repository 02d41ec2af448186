//! The loop that a test module runs.

extern crate std;

use std::string::String;

use super::fmu::Fmu;
use super::link::{Link, Message, Side};
use super::protocol::{ADVANCE, DONE, FAILED, LOAD, STEP, VARIABLE};
use crate::machine::follow;
use crate::store::{self, NameId};

/// What an output may be.
pub trait Level {
    /// It as a float.
    fn level(&self) -> f64;
}

macro_rules! levels {
    ($($number:ty)*) => { $(impl Level for $number { fn level(&self) -> f64 { *self as f64 } })* };
}
levels!(f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl Level for bool {
    fn level(&self) -> f64 {
        f64::from(*self)
    }
}

impl<T: Level + ?Sized> Level for &T {
    fn level(&self) -> f64 {
        T::level(self)
    }
}

/// Takes the command's orders.
pub struct Controller {
    link: Link,
    message: Message,
    fmu: Option<Fmu>,
    state: Option<NameId>,
}

impl Controller {
    /// Waits until the machine of this name is to be made.
    pub fn join(machine: &'static str) -> Self {
        let path = std::env::var(VARIABLE).unwrap_or_default();
        let link = Link::open(&path, Side::Controller).expect("the command has made the link");
        // The command holds the other end, so no process outlives it.
        std::thread::spawn(|| {
            std::io::stdin().lines().for_each(drop);
            std::process::exit(1)
        });
        follow::begin(machine);
        let mut message = Message::default();
        link.receive(&mut message, &mut || true);
        message.begin(DONE);
        Self {
            link,
            message,
            fmu: None,
            state: None,
        }
    }

    /// Answers the last order, and carries out others until the controller is to run. Then fills in its signals.
    pub fn wait(&mut self, signals: &mut [f64]) {
        loop {
            self.link.send(&self.message);
            self.link.receive(&mut self.message, &mut || true);
            let result = match self.message.word() {
                STEP => break,
                order => self.on_fmu(order),
            };
            if let Err(why) = result {
                self.message.begin(FAILED).put_text(&why);
            }
        }
        signals.fill_with(|| self.message.float());
        follow::next_period();
    }

    fn on_fmu(&mut self, order: u64) -> Result<(), String> {
        match (order, &mut self.fmu) {
            (LOAD, _) => {
                let fmu = self.fmu.insert(Fmu::load(&mut self.message)?);
                fmu.initialise()
                    .and_then(|()| fmu.answer(&mut self.message))
            }
            (ADVANCE, Some(fmu)) => fmu
                .advance(&mut self.message)
                .and_then(|()| fmu.answer(&mut self.message)),
            _ => {
                self.message.begin(DONE);
                self.fmu.take().map_or(Ok(()), Fmu::end)
            }
        }
    }

    /// Notes the outputs of the step that has run.
    pub fn give(&mut self, outputs: &[f64]) {
        self.message.begin(DONE);
        for &output in outputs {
            self.message.put_float(output);
        }
        if let Some(state) = follow::state().filter(|it| self.state != Some(*it)) {
            self.state = Some(state);
            self.message
                .put_text(store::with(|store| store.text(state)));
        }
    }
}
