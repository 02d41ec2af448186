//! An async call, which is open only while it is being polled.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;

use super::Method;
use super::calls::with_calls;
use super::instance::{Instance, advance};
use super::outcome::Event;
use super::step::Keep;
use super::steps::{Call, Step};
use super::watch::Watch;
use crate::memory::{boxed, free};
use crate::name::Read;
use crate::table::List;
use crate::thread::Recorder;

/// What is known of the call, outside its future so that the future grows by one word.
struct Shelf {
    /// The recorder and the depth at which the call is open.
    running: Option<(usize, usize)>,
    call: Option<Call>,
    /// The steps that the call had opened.
    steps: List<Step>,
    /// The instance of the step that it was a part of, and the event that it gave that step.
    joined: Option<(&'static Instance, Event)>,
    /// The instance on which it has left its event.
    waiting: Option<&'static Instance>,
    /// Whether its function has returned a future that has not been polled yet.
    is_unpolled: bool,
}

/// A call of an async function. Dropping it ends the call.
pub struct Task(NonNull<Shelf>);

// SAFETY: only the future that owns it uses it. It may point to an instance that the future borrows, so the
// future's own type decides whether it may go to another thread.
unsafe impl Send for Task {}
// SAFETY: as above.
unsafe impl Sync for Task {}
impl core::panic::UnwindSafe for Task {}
impl core::panic::RefUnwindSafe for Task {}

impl Task {
    fn begin(enter: impl FnOnce(&mut Recorder, usize) -> u32) -> Self {
        let task = Self(boxed(Shelf {
            running: None,
            call: None,
            steps: List::new(),
            joined: None,
            waiting: None,
            is_unpolled: false,
        }));
        task.with(|recorder, shelf| {
            let depth = enter(recorder, task.0.addr().get());
            shelf.running = Some((identity(recorder), depth as usize));
        });
        task
    }

    fn with(&self, work: impl FnOnce(&mut Recorder, &mut Shelf)) {
        // SAFETY: the shelf lives as long as the task, and is borrowed only here.
        with_calls(|recorder| work(recorder, unsafe { &mut *self.0.as_ptr() }));
    }

    /// See [`enter`](super::step::enter).
    #[inline(always)]
    pub fn enter<T: ?Sized>(method: &'static Method, root: &T, read: Read<T>) -> Self {
        Self::enter_erased(method, &Watch::new(root, read))
    }

    #[inline(never)]
    pub(crate) fn enter_erased(method: &'static Method, watch: &Watch) -> Self {
        Self::begin(|recorder, task| recorder.enter(method, watch, task))
    }

    /// See [`frame`](super::step::frame).
    #[inline(never)]
    pub fn frame(function: &'static &'static str) -> Self {
        Self::frame_named(function)
    }

    pub(crate) fn frame_named(function: &'static str) -> Self {
        Self::begin(|recorder, _| recorder.enter_frame(function))
    }

    /// See [`Call::keep`](super::step::Call::keep).
    #[inline(always)]
    pub fn keep<K: Keep>(&self, reference: K, read: Read<K::Target>) -> K {
        let (pointer, reference) = reference.split();
        self.keep_erased(Watch::new(pointer, read));
        reference
    }

    #[inline(never)]
    pub(crate) fn keep_erased(&self, watch: Watch) {
        self.with(|recorder, shelf| {
            if let Some((_, depth)) = shelf.running {
                recorder.keep(depth, watch);
            }
        });
    }

    /// Takes the call off the thread before a macro that may wait. What the macro writes still has the step's event.
    #[inline(never)]
    pub fn pause(&self) {
        self.with(|recorder, shelf| {
            recorder.shelve(shelf);
            let own = shelf
                .steps
                .first()
                .filter(|step| step.is_own() && !step.is_shared);
            let joined = shelf.joined.filter(|_| own.is_none());
            let method = shelf.call.and_then(|call| call.method);
            let is_exclusive = method.is_some_and(|it| it.access != super::Access::Shared);
            let step = own.map(|step| (step.instance, step.event)).or(joined);
            let step =
                step.filter(|(instance, _)| is_exclusive && !instance.is_shared.load(Relaxed));
            if let Some((instance, event)) = step {
                let event = match event {
                    Event::Called(name) => recorder.steps.reader.joined(None, name),
                    Event::Read(name) => name,
                };
                instance.waiting_event.store(event.0 + 1, Relaxed);
                shelf.waiting = Some(instance);
            }
        });
    }

    /// Puts the call back, unless it is there.
    #[inline(never)]
    pub fn resume(&self) {
        self.with(Recorder::unshelve);
    }

    #[inline(never)]
    pub(crate) fn wait(&self) {
        self.with(Recorder::shelve);
    }

    /// The function returns a future that goes on with the call. An instance that it had by value has left the stack.
    #[inline(never)]
    pub(crate) fn depart(&self) {
        self.with(|recorder, shelf| {
            recorder.shelve(shelf);
            shelf.is_unpolled = true;
            for step in shelf.steps.iter().filter(|it| it.owns_instance()) {
                advance(&step.instance.tenure);
            }
        });
    }

    /// The future is being dropped before its end.
    #[inline(never)]
    pub(crate) fn cancel(&self) {
        self.with(|recorder, shelf| {
            for step in shelf.steps.iter_mut() {
                step.cancel();
                // As with an async function, a future that never ran makes no stay.
                step.is_part |= shelf.is_unpolled;
            }
            recorder.unshelve(shelf);
        });
    }
}

impl Drop for Task {
    #[inline(never)]
    fn drop(&mut self) {
        self.with(|recorder, shelf| {
            recorder.unshelve(shelf);
            if let Some((_, depth)) = shelf.running.filter(|it| it.0 == identity(recorder)) {
                recorder.leave(depth);
            }
        });
        // SAFETY: it is not used again.
        unsafe {
            self.0.drop_in_place();
            free(self.0, 1);
        }
    }
}

fn identity(recorder: &Recorder) -> usize {
    core::ptr::from_ref(recorder).addr()
}

impl Recorder {
    /// Takes a call off the thread, with the steps that it has opened.
    fn shelve(&mut self, shelf: &mut Shelf) {
        let Some((_, depth)) = shelf.running.take().filter(|it| it.0 == identity(self)) else {
            return;
        };
        self.leave(depth + 1);
        if self.steps.calls.len() != depth + 1 {
            return;
        }
        let Some(call) = self.steps.calls.pop() else {
            return;
        };
        shelf.call = Some(call);
        shelf.joined = call.joined.and_then(|(index, before)| {
            let step = self.steps.open.get_mut(index)?;
            Some((step.instance, core::mem::replace(&mut step.event, before)))
        });
        if self.steps.open.len() > call.steps {
            self.settle(None);
            while self.steps.open.len() > call.steps {
                shelf.steps.extend(self.steps.open.pop());
            }
            shelf.steps.reverse();
            self.switch(call.steps);
        }
    }

    /// Puts a call back, on any thread.
    fn unshelve(&mut self, shelf: &mut Shelf) {
        let Some(mut call) = shelf.call.take() else {
            return;
        };
        if let Some(instance) = shelf.waiting.take() {
            instance.waiting_event.store(0, Relaxed);
        }
        shelf.is_unpolled = false;
        shelf.running = Some((identity(self), self.steps.calls.len()));
        (call.steps, call.joined) = (self.steps.open.len(), None);
        if let (Some((instance, event)), Some(method)) = (shelf.joined.take(), call.method) {
            match self
                .steps
                .of(instance)
                .filter(|&index| self.steps.open[index].method.is_some())
            {
                Some(index) => {
                    call.joined = Some((
                        index,
                        core::mem::replace(&mut self.steps.open[index].event, event),
                    ))
                }
                // Its future has left the step that first polled it.
                None => {
                    let mut step =
                        Step::new(&method.machine, instance, event, self.contexts.current);
                    (step.method, step.is_shared, step.is_async) = (Some(method), true, true);
                    instance.change_holds(1, true);
                    shelf.steps.push(step);
                }
            }
        }
        self.steps.calls.push(call);
        while let Some(step) = shelf.steps.remove(0) {
            let instance = step.instance;
            self.push(step);
            self.catch_up(instance);
        }
    }
}
