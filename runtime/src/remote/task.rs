//! The messages of an async call.

use super::calls::{self, Kept};
use super::thread;
use crate::machine::Method;
use crate::machine::step::{Call, Keep};
use crate::machine::watch::Watch;
use crate::name::Read;
use crate::wire::Message;

/// A call of an async function. Dropping it ends the call.
pub struct Task(Call);

// SAFETY: only the future that owns it uses it, and that future's own type decides where it may go.
unsafe impl Send for Task {}
// SAFETY: as above.
unsafe impl Sync for Task {}
impl core::panic::UnwindSafe for Task {}
impl core::panic::RefUnwindSafe for Task {}

impl Task {
    #[inline(always)]
    pub fn enter<T: ?Sized>(method: &'static Method, root: &T, read: Read<T>) -> Self {
        let call = calls::enter_as(Message::EnterTask, method, &Watch::new(root, read));
        Self(Call(call, Kept::new(method.machine.key)))
    }

    #[inline(never)]
    pub fn frame(function: &'static &'static str) -> Self {
        let call = thread::with(|recorder| recorder.enter_frame_as(Message::FrameTask, function));
        Self(Call::plain(call.unwrap_or(Call::NONE)))
    }

    #[inline(always)]
    pub fn keep<K: Keep>(&self, reference: K, read: Read<K::Target>) -> K {
        self.0.keep(reference, read)
    }

    #[inline(never)]
    fn tell(&self, message: Message) {
        thread::with(|recorder| {
            recorder.begin(message);
            recorder.link.word(self.0.0 as usize);
        });
    }

    pub fn pause(&self) {
        self.tell(Message::Pause);
    }

    pub fn resume(&self) {
        self.tell(Message::Resume);
    }

    pub(crate) fn wait(&self) {
        self.tell(Message::Wait);
    }

    pub(crate) fn depart(&self) {
        self.tell(Message::Depart);
    }

    pub(crate) fn cancel(&self) {
        self.tell(Message::Cancel);
    }
}
