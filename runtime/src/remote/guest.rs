//! The messages of a [guest](crate::machine::guest).

use super::thread::{self, Recorder};
use crate::machine::Machine;
use crate::machine::step::Call;
use crate::machine::watch::Watch;
use crate::name::{Read, TypeName};
use crate::wire::Message;

/// A call of a guest. The command hears of it only if it meets an instance.
pub struct Guest {
    function: Option<&'static &'static str>,
    call: Call,
}

impl Guest {
    #[inline(always)]
    pub fn new(function: &'static &'static str) -> Self {
        Self::named(Some(function))
    }

    #[inline(always)]
    pub fn in_frame() -> Self {
        Self::named(None)
    }

    #[inline(always)]
    fn named(function: Option<&'static &'static str>) -> Self {
        let call = Call::plain(Call::NONE);
        Self { function, call }
    }

    fn begin(&mut self, recorder: &mut Recorder, message: Message) {
        let moment = recorder.begin(message);
        if self.call.0 == Call::NONE {
            self.call.0 = moment;
        }
        recorder.link.word(self.call.0 as usize);
        recorder.link.text(self.function.unwrap_or(&""));
    }

    #[inline(always)]
    pub fn meet<T: ?Sized>(&mut self, machine: &'static Machine, root: &T, read: Read<T>) {
        self.meet_erased(machine, &Watch::new(root, read));
    }

    #[inline(never)]
    fn meet_erased(&mut self, machine: &'static Machine, watch: &Watch) {
        thread::with(|recorder| {
            self.begin(recorder, Message::Meet);
            recorder.link.machine(machine);
            recorder.watch(watch, Some(machine.key as u16));
        });
    }

    #[inline(never)]
    pub(crate) fn meet_at(&mut self, value: *const (), of: TypeName) {
        thread::with(|recorder| {
            if recorder.places.has(value.addr(), Some(of)) {
                self.begin(recorder, Message::MeetAt);
                recorder.places_at(value, of);
            }
        });
    }
}
