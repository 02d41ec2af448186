//! Each `.await` in an async call goes through [`polled`], which takes the call off the thread while the body waits.

use core::pin::Pin;
use core::ptr::NonNull;
use core::task::{Context, Poll};

use super::task::Task;

/// What `.await` does first.
#[inline(always)]
pub fn future<F: IntoFuture>(future: F) -> F::IntoFuture {
    future.into_future()
}

/// Polls a future that lies in the body of a [`Task`]. Its type is left out, so that types nest no deeper.
pub struct Polled<'a, T> {
    task: &'a Task,
    future: NonNull<()>,
    poll: unsafe fn(NonNull<()>, &mut Context<'_>) -> Poll<T>,
}

// SAFETY: the future lies in the same body, and so its own type counts there.
unsafe impl<T> Send for Polled<'_, T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Polled<'_, T> {}
impl<T> core::panic::UnwindSafe for Polled<'_, T> {}
impl<T> core::panic::RefUnwindSafe for Polled<'_, T> {}

/// Stands for a future in an `.await`. The future must not be moved afterwards.
#[inline(always)]
pub fn polled<'a, F: Future>(task: &'a Task, future: &'a mut F) -> Polled<'a, F::Output> {
    unsafe fn poll<F: Future>(future: NonNull<()>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: it is the future that `polled` was given, which stays where it is.
        unsafe { Pin::new_unchecked(future.cast::<F>().as_mut()) }.poll(context)
    }
    Polled {
        task,
        future: NonNull::from(future).cast(),
        poll: poll::<F>,
    }
}

impl<T> Future for Polled<'_, T> {
    type Output = T;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        self.task.resume();
        // SAFETY: the two belong together.
        let poll = unsafe { (self.poll)(self.future, context) };
        if poll.is_pending() {
            self.task.wait();
        }
        poll
    }
}

impl<T> Drop for Polled<'_, T> {
    /// The destructors of a body that is cancelled run in its step.
    #[inline(always)]
    fn drop(&mut self) {
        self.task.cancel();
    }
}

/// For the operand of a `?` in a `try_stream!`, which yields an error and so waits.
#[inline(always)]
pub fn pause_if_error<T, E>(task: &Task, result: Result<T, E>) -> Result<T, E> {
    if result.is_err() {
        task.pause();
    }
    result
}

/// A future of the call's own code, which a macro such as `select!` polls while the call is off its thread.
pub struct Resumed<'a, F> {
    task: &'a Task,
    future: F,
}

/// Puts the call back for each poll of a future.
#[inline(always)]
pub fn resumed<F: Future>(task: &Task, future: F) -> Resumed<'_, F> {
    Resumed { task, future }
}

impl<F: Future> Future for Resumed<'_, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let task = self.task;
        task.resume();
        // SAFETY: nothing moves the future out of its place.
        let poll = unsafe { self.map_unchecked_mut(|it| &mut it.future) }.poll(context);
        task.pause();
        poll
    }
}

/// The future that a function returns, with the call that made it. The call lasts until the future gives its state.
pub struct Giving<F, T> {
    future: F,
    /// After the future, whose destructors run in the call.
    task: Option<Task>,
    note: fn(&T),
}

/// Takes the call off the thread until the future is polled. `note` notes the state in the future's output.
#[inline(always)]
pub fn giving<F: Future<Output = T>, T>(future: F, task: Task, note: fn(&T)) -> Giving<F, T> {
    task.depart();
    Giving {
        future,
        task: Some(task),
        note,
    }
}

impl<F: Future<Output = T>, T> Future for Giving<F, T> {
    type Output = T;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // SAFETY: nothing moves the future out of its place.
        let this = unsafe { self.get_unchecked_mut() };
        this.task.iter().for_each(Task::resume);
        // Should the future panic, this ends the call.
        let task = this.task.take();
        // SAFETY: as above.
        let poll = unsafe { Pin::new_unchecked(&mut this.future) }.poll(context);
        match (&poll, task) {
            (Poll::Ready(output), Some(_task)) => (this.note)(output),
            (Poll::Pending, Some(task)) => this.task.insert(task).wait(),
            (_, None) => {}
        }
        poll
    }
}

impl<F, T> Drop for Giving<F, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.task.iter().for_each(Task::cancel);
    }
}

/// A future whose output is only asked about.
pub struct Asked<F, G> {
    ask: Option<fn() -> G>,
    future: F,
}

/// Keeps what `ask` gives, which is the question's guard, during each poll of a future.
#[inline(always)]
pub fn asked<F: Future, G>(is_lookup: bool, ask: fn() -> G, future: F) -> Asked<F, G> {
    let ask = is_lookup.then_some(ask);
    Asked { ask, future }
}

impl<F: Future, G> Future for Asked<F, G> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _guard = self.ask.map(|ask| ask());
        // SAFETY: nothing moves the future out of its place.
        unsafe { self.map_unchecked_mut(|it| &mut it.future) }.poll(context)
    }
}
