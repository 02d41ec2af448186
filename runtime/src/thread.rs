//! Each thread's recorder. Its counters are its own, so counting needs no lock and no atomic.

extern crate std;

use core::cell::Cell;
use core::ffi::c_void;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering, compiler_fence};

use crate::context::Contexts;
use crate::count::{Armed, Counters, Moment, NO_MARKS, UNARMED};
use crate::layout::Loss;
use crate::machine::Steps;
use crate::machine::inner::InnerCalls;
use crate::machine::lone::Written;
use crate::memory::{allocate, free};
use crate::store::{self, NameId, Store};
use crate::sys::{self, KeepErrno, ThreadExit};
use crate::table::List;
use crate::test_name::{self, Origin, Role};

/// Recorders of ended threads that are kept for later ones, so that data does not grow with threads.
const SPARE_RECORDERS: usize = 32;

/// What a thread records with.
pub struct Recorder {
    pub test: NameId,
    pub counters: Counters,
    pub contexts: Contexts,
    pub steps: Steps,
}

/// The parts of a recorder that other threads may look at.
struct Shell {
    armed: Armed,
    /// Set when the test ends that this thread works for.
    doubtful: AtomicBool,
    recorder: Recorder,
}

struct Entry {
    shell: NonNull<Shell>,
    test: NameId,
    role: Role,
}

/// The thread-local part. It has no destructor, so it works to a thread's very end.
pub struct Local {
    pub armed: Cell<*const Armed>,
    /// The current context, which a decision asks for too often to go through the recorder.
    pub moment: Cell<Moment>,
    /// What the current context adds to the keys of armed chunks.
    pub salt: Cell<u64>,
    /// The address of the first chunk that has marks, or [`NO_MARKS`].
    pub marked: Cell<u64>,
    /// Set while that list is being changed.
    pub is_linking: Cell<bool>,
    /// Set while the runtime runs a getter or a `Debug` of the program's, which covers nothing.
    is_muted: Cell<bool>,
    /// What signal handlers record with when they interrupt the runtime.
    handlers: Cell<Option<NonNull<Shell>>>,
    is_in_handler: Cell<bool>,
    /// See [`Steps::inner_call`].
    pub inner_call: Cell<u64>,
    pub inner_calls: InnerCalls,
    pub written: Cell<Option<Written>>,
    /// Its address, or 0 once it is out of date. A signal handler may clear this one word at any time.
    pub written_at: Cell<usize>,
    pub origin: Cell<Origin>,
    shell: Cell<Option<NonNull<Shell>>>,
    /// What the thread had before it forked or began to end.
    earlier: Cell<Option<(NameId, Option<NonNull<Shell>>)>>,
    /// Set inside the runtime, where a signal handler may run probes.
    busy: Cell<bool>,
}

impl Local {
    const fn new() -> Self {
        Self {
            armed: Cell::new(&UNARMED),
            moment: Cell::new(Moment::OUTSIDE),
            salt: Cell::new(0),
            marked: Cell::new(NO_MARKS),
            is_linking: Cell::new(false),
            is_muted: Cell::new(false),
            handlers: Cell::new(None),
            is_in_handler: Cell::new(false),
            inner_call: Cell::new(0),
            inner_calls: InnerCalls::new(),
            written: Cell::new(None),
            written_at: Cell::new(0),
            origin: Cell::new(Origin::Unseen),
            shell: Cell::new(None),
            earlier: Cell::new(None),
            busy: Cell::new(false),
        }
    }

    /// None if the thread has none yet, or must ask again which test it works for.
    #[inline(always)]
    fn settled_shell(&self) -> Option<NonNull<Shell>> {
        // SAFETY: a shell lives until its thread gives it up.
        let is_doubtful =
            |shell: &NonNull<Shell>| unsafe { (*shell.as_ptr()).doubtful.load(Ordering::Relaxed) };
        self.shell.get().filter(|shell| !is_doubtful(shell))
    }
}

#[cfg(not(all(windows, target_env = "gnu")))]
#[inline(always)]
pub fn local() -> &'static Local {
    std::thread_local! {
        static LOCAL: Local = const { Local::new() };
    }
    // SAFETY: it lives as long as this thread, and cannot be sent to another.
    LOCAL.with(|local| unsafe { &*core::ptr::from_ref(local) })
}

#[cfg(all(windows, target_env = "gnu"))]
pub fn local() -> &'static Local {
    // SAFETY: it is never freed, and cannot be sent to another thread.
    unsafe { sys::thread_value(Local::new).as_ref() }
}

/// Runs `work` on this thread's recorder. None if the thread records nothing at present.
#[inline(always)]
pub fn with<R>(work: impl FnOnce(&mut Recorder) -> R) -> Option<R> {
    let local = local();
    let mut interrupted = None;
    let shell = if local.busy.replace(true) {
        interrupted.insert(Interrupted::begin(local)?).shell
    } else {
        compiler_fence(Ordering::SeqCst);
        local.settled_shell().unwrap_or_else(|| attach(local))
    };
    local.written_at.set(0);
    // SAFETY: `busy`, or else `is_in_handler`, makes this borrow the only one.
    let result = work(unsafe { &mut (*shell.as_ptr()).recorder });
    compiler_fence(Ordering::SeqCst);
    match interrupted {
        Some(interrupted) => interrupted.end(local),
        None => local.busy.set(false),
    }
    Some(result)
}

/// The same if the thread has its recorder and is not inside the runtime, which leaves out all that is rare.
#[inline(always)]
pub fn if_ready<R>(work: impl FnOnce(&mut Recorder) -> Option<R>) -> Option<R> {
    let local = local();
    if local.busy.replace(true) {
        return None;
    }
    compiler_fence(Ordering::SeqCst);
    let result = match local.settled_shell() {
        // SAFETY: `busy` makes this borrow the only one.
        Some(shell) => work(unsafe { &mut (*shell.as_ptr()).recorder }),
        None => None,
    };
    compiler_fence(Ordering::SeqCst);
    local.busy.set(false);
    result
}

/// What a thread had when a signal handler's probe found it inside the runtime.
struct Interrupted {
    /// The recorder for the handler.
    shell: NonNull<Shell>,
    moment: Moment,
    salt: u64,
    marked: u64,
    inner_call: u64,
}

impl Interrupted {
    #[cold]
    fn begin(local: &Local) -> Option<Self> {
        if local.is_muted.get() {
            return None;
        }
        if local.is_in_handler.replace(true) {
            crate::machine::lose(Loss::Interrupted, "");
            return None;
        }
        let shell = local.handlers.get().unwrap_or_else(|| {
            store::with(|store| {
                let own = store
                    .threads
                    .lent
                    .iter()
                    .find(|it| Some(it.shell) == local.shell.get());
                let test = own.map_or_else(NameId::default, |it| it.test);
                new_shell(store, test)
            })
        });
        local.handlers.set(Some(shell));
        Some(Self {
            shell,
            moment: local.moment.get(),
            salt: local.salt.get(),
            marked: local.marked.replace(NO_MARKS),
            inner_call: local.inner_call.get(),
        })
    }

    #[cold]
    fn end(self, local: &Local) {
        crate::count::forget_marks();
        local.moment.set(self.moment);
        local.salt.set(self.salt);
        local.marked.set(self.marked);
        local.inner_call.set(self.inner_call);
        local.is_in_handler.set(false);
    }
}

/// Keeps probes from counting until it is dropped.
pub struct Muted {
    armed: *const Armed,
    was_muted: bool,
    was_busy: bool,
    /// A handler's probes would be taken for the getter's.
    _signals: Option<sys::NoSignals>,
}

impl Muted {
    #[inline(always)]
    pub fn new() -> Self {
        let local = local();
        let signals = local.handlers.get().map(|_| sys::NoSignals::new());
        Self {
            armed: local.armed.replace(&UNARMED),
            was_muted: local.is_muted.replace(true),
            was_busy: local.busy.replace(true),
            _signals: signals,
        }
    }
}

impl Drop for Muted {
    #[inline(always)]
    fn drop(&mut self) {
        let local = local();
        local.busy.set(self.was_busy);
        local.is_muted.set(self.was_muted);
        local.armed.set(self.armed);
    }
}

/// A harness names the thread after the test, so this only notes that the test is running.
pub fn begin_test(_module: &str, _name: &str) {
    with(|_| ());
}

/// The return addresses of this thread's calls, innermost first.
#[inline(always)]
pub fn stack(buffer: &mut [u64]) -> &[u64] {
    #[cfg(not(statecov_injected))]
    if crate::machine::replay::IS_PLAYING.load(Ordering::Relaxed) {
        return &[];
    }
    sys::stack(buffer)
}

/// The origin of a thread that this one starts.
pub fn origin_of_child() -> Origin {
    /// No test has the id of the program's path, so such a thread works for the process.
    const NO_TEST: NameId = NameId(0);
    match local().origin.get() {
        Origin::Unseen if sys::is_main_thread() => Origin::Main,
        // This also notes that the test is running, though it may have met no probe yet.
        Origin::Main => Origin::Test(with(|recorder| recorder.test).unwrap_or(NO_TEST)),
        Origin::Unseen => Origin::Test(NO_TEST),
        inherited => inherited,
    }
}

/// Turns the thread's probes off or on.
pub fn set_busy(busy: bool) {
    local().is_muted.set(busy);
    local().busy.set(busy);
}

/// Sends the next probe through [`attach`], and so through the store.
pub fn detach() {
    let local = local();
    local.armed.set(&UNARMED);
    // The marks are the parent's, and the copy will have none.
    local.marked.set(NO_MARKS);
    if let Some(shell) = local.shell.take() {
        local.earlier.set(Some((NameId::default(), Some(shell))));
    }
}

#[cold]
fn attach(local: &Local) -> NonNull<Shell> {
    let _errno = KeepErrno::new();
    let shell = match (local.shell.get(), local.earlier.take()) {
        (_, Some((_, Some(shell)))) => {
            store::with(|_| ());
            shell
        }
        // std panics if asked for the name of a thread that is ending.
        (_, Some((test, None))) => store::with(|store| lend(store, test, Role::Process)),
        // SAFETY: the shell is this thread's.
        (Some(shell), None) if unsafe { !(*shell.as_ptr()).recorder.steps.is_idle() } => shell,
        (old, None) => {
            // A plugin's std has no name for its host's thread, and once asked would crash it after `dlclose`.
            let is_hosts = matches!(local.origin.get(), Origin::Unseen) && sys::has_own_std();
            let current = (old.is_none() && !is_hosts).then(std::thread::current);
            store::with(|store| {
                old.inspect(|&old| _ = give_back(store, old));
                let own = current.as_ref().and_then(|thread| thread.name());
                let (test, role) = test_name::find(store, local.origin.get(), own);
                lend(store, test, role)
            })
        }
    };
    local.shell.set(Some(shell));
    // SAFETY: the shell is alive.
    local
        .armed
        .set(unsafe { &raw const (*shell.as_ptr()).armed });
    shell
}

extern "C" fn thread_ended(_: *mut c_void) {
    let local = local();
    local.busy.set(true);
    local.armed.set(&UNARMED);
    if let Some(shell) = local.shell.take() {
        local
            .earlier
            .set(store::with(|store| give_back(store, shell)).map(|test| (test, None)));
    }
    local.busy.set(false);
}

/// All recorders.
pub struct Threads {
    lent: List<Entry>,
    spare: List<Entry>,
    exit: Option<ThreadExit>,
}

impl Threads {
    pub const fn new() -> Self {
        Self {
            lent: List::new(),
            spare: List::new(),
            exit: None,
        }
    }

    pub fn is_running(&self, test: NameId) -> bool {
        self.lent
            .iter()
            .any(|entry| entry.role == Role::Test && entry.test == test)
    }

    /// Says how many they are.
    fn doubt_helpers(&self, test: NameId) -> i64 {
        let mut count = 0;
        for helper in self
            .lent
            .iter()
            .filter(|entry| entry.role == Role::Helper && entry.test == test)
        {
            // SAFETY: a lent shell is alive, and these two fields are atomic.
            let (doubtful, armed) = unsafe {
                (
                    &(*helper.shell.as_ptr()).doubtful,
                    &(*helper.shell.as_ptr()).armed,
                )
            };
            count += i64::from(!doubtful.swap(true, Ordering::Relaxed));
            armed.clear();
        }
        count
    }
}

fn new_shell(store: &mut Store, test: NameId) -> NonNull<Shell> {
    let shell = allocate::<Shell>(1);
    let contexts = Contexts::new(store, test);
    // SAFETY: the other fields are valid when zero.
    unsafe {
        let counters = Counters::new(&(*shell.as_ptr()).armed);
        (&raw mut (*shell.as_ptr()).recorder).write(Recorder {
            test,
            counters,
            contexts,
            steps: Steps::new(),
        });
    }
    shell
}

fn lend(store: &mut Store, test: NameId, role: Role) -> NonNull<Shell> {
    let spare = store
        .threads
        .spare
        .iter()
        .position(|entry| entry.test == test);
    let shell = match spare.and_then(|index| store.threads.spare.remove(index)) {
        Some(entry) => entry.shell,
        None => new_shell(store, test),
    };
    // SAFETY: the shell is alive.
    unsafe { (*shell.as_ptr()).doubtful.store(false, Ordering::Relaxed) };
    let threads = &mut store.threads;
    threads.lent.push(Entry { shell, test, role });
    threads.exit = threads.exit.or_else(|| ThreadExit::new(thread_ended));
    threads.exit.inspect(|exit| exit.ask());
    shell
}

fn give_back(store: &mut Store, shell: NonNull<Shell>) -> Option<NameId> {
    crate::count::forget_marks();
    let threads = &mut store.threads;
    let entry = threads
        .lent
        .remove(threads.lent.iter().position(|entry| entry.shell == shell)?)?;
    let test = entry.test;
    let strays = match entry.role {
        Role::Test => threads.doubt_helpers(test),
        // SAFETY: the shell is alive.
        _ => -i64::from(unsafe { (*shell.as_ptr()).doubtful.load(Ordering::Relaxed) }),
    };
    store.count_strays(strays);
    let threads = &mut store.threads;
    // SAFETY: no thread uses a shell that was given back.
    unsafe {
        if (*shell.as_ptr()).recorder.steps.is_idle() {
            threads.spare.push(entry);
        }
        let is_full = threads.spare.len() > SPARE_RECORDERS;
        if let Some(oldest) = is_full.then(|| threads.spare.remove(0)).flatten() {
            oldest.shell.drop_in_place();
            free(oldest.shell, 1);
        }
    }
    Some(test)
}
