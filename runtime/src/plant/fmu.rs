//! Runs a co-simulation FMU of FMI 2 or 3. The command has read its description, and names each variable's type and reference.
//!
//! An FMU is native code that the user has named, and every call trusts it to keep the standard.

extern crate std;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};
use std::borrow::ToOwned;
use std::ffi::CString;
use std::format;
use std::string::String;
use std::sync::Mutex;
use std::vec::Vec;

use super::link::Message;
use super::protocol::{DONE, port};
use crate::sys::{Library, calloc, free};

type Instance = *mut c_void;
type Text = *const c_char;
type Status = c_int;

const WARNING: Status = 1;
const DISCARD: Status = 2;
const ERROR: Status = 3;
const FATAL: Status = 4;

/// FMI 2's `fmi2CoSimulation`, `fmi2LastSuccessfulTime` and `fmi2Terminated`.
const CO_SIMULATION: c_int = 1;
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

/// The most bytes of its log that are kept between two answers.
const LONGEST_LOG: usize = 2000;

static LOG: Mutex<String> = Mutex::new(String::new());

/// # Safety
///
/// The pointer must be null or end in a zero.
unsafe fn text_at(pointer: Text) -> String {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

fn log(status: Status, message: &str) {
    if let Ok(mut log) = LOG.lock() {
        if status >= WARNING && log.len() < LONGEST_LOG {
            log.extend(message.trim().chars().take(LONGEST_LOG).chain(['\n']));
        }
    }
}

fn take_log() -> String {
    LOG.lock()
        .map(|mut it| core::mem::take(&mut *it))
        .unwrap_or_default()
}

/// The standard's logger takes printf's arguments, which Rust cannot. The first one lies where a further parameter would, except
/// on Apple's processors, and is often the whole message.
unsafe extern "C" fn log_2(
    _: *mut c_void,
    _: Text,
    status: Status,
    _: Text,
    format: Text,
    first: MaybeUninit<Text>,
) {
    // SAFETY: the standard's promise.
    let mut message = unsafe { text_at(format) };
    let is_at_hand = !cfg!(all(target_vendor = "apple", target_arch = "aarch64"));
    if is_at_hand
        && message
            .find('%')
            .is_some_and(|at| message[at..].starts_with("%s"))
    {
        // SAFETY: the format says that it is a string.
        message = message.replacen("%s", &unsafe { text_at(first.assume_init()) }, 1);
    }
    log(status, &message);
}

unsafe extern "C" fn log_3(_: *mut c_void, status: Status, _: Text, message: Text) {
    // SAFETY: the standard's promise.
    log(status, &unsafe { text_at(message) });
}

#[repr(C)]
struct Callbacks {
    log: unsafe extern "C" fn(*mut c_void, Text, Status, Text, Text, MaybeUninit<Text>),
    allocate: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    /// With no `stepFinished`, no step may be asynchronous.
    step_finished_and_environment: [usize; 2],
}

static CALLBACKS: Callbacks = Callbacks {
    log: log_2,
    allocate: calloc,
    free,
    step_finished_and_environment: [0; 2],
};

/// Puts a float into the first bytes of a word as one type of C, and takes it out again.
type Coding = (fn(f64) -> u64, fn(u64) -> f64);

macro_rules! coding {
    ($number:ty) => {
        (
            |value| {
                let mut bytes = [0; 8];
                bytes[..size_of::<$number>()].copy_from_slice(&(value as $number).to_ne_bytes());
                u64::from_ne_bytes(bytes)
            },
            |word| {
                <$number>::from_ne_bytes(core::array::from_fn(|at| word.to_ne_bytes()[at])) as f64
            },
        )
    };
}

fn coding(version: u64, kind: &str) -> Coding {
    match (kind, version) {
        ("Float32", _) => coding!(f32),
        ("Int8", _) => coding!(i8),
        ("UInt8", _) | ("Boolean", 3) => coding!(u8),
        ("Int16", _) => coding!(i16),
        ("UInt16", _) => coding!(u16),
        ("Int32" | "Integer" | "Boolean", _) => coding!(i32),
        ("UInt32", _) => coding!(u32),
        ("Int64", _) => coding!(i64),
        ("UInt64", _) => coding!(u64),
        _ => coding!(f64),
    }
}

struct Function {
    name: String,
    address: *const c_void,
}

/// Calls a function of the FMU, given the type of each argument.
macro_rules! call {
    ($function:expr, ($($argument:expr => $kind:ty),*) -> $result:ty) => {
        // SAFETY: the types are those that the standard gives the function of this name.
        unsafe { core::mem::transmute::<*const c_void, unsafe extern "C" fn($($kind),*) -> $result>($function.address)($($argument),*) }
    };
}

struct Functions {
    library: Library,
    version: u64,
}

impl Functions {
    fn find(&self, name: &str) -> Result<Function, String> {
        let name = format!("fmi{}{name}", self.version);
        let address = self.library.symbol(&c_text(&name));
        let address = address.ok_or_else(|| format!("its library has no `{name}`"))?;
        Ok(Function { name, address })
    }
}

fn c_text(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

struct Port {
    name: String,
    kind: String,
    reference: u32,
    flags: u64,
    /// Its first value, and then the one that it was last set to.
    value: f64,
    coding: Coding,
    get: Function,
    set: Function,
}

pub(super) struct Fmu {
    functions: Functions,
    step: Function,
    instance: Instance,
    ports: Vec<Port>,
    is_initialised: bool,
    /// The gravest status so far, which says what may still be called.
    worst: core::cell::Cell<Status>,
}

/// What went wrong, with what the FMU has said.
fn failure(what: String) -> String {
    let said = take_log();
    said.lines()
        .fold(what, |all, line| all + "; it said: " + line)
}

impl Fmu {
    pub fn load(order: &mut Message) -> Result<Self, String> {
        let (version, path) = (order.word(), order.text());
        // SAFETY: statecov.toml names it, and so vouches for what it runs as it is loaded.
        let library = unsafe { Library::open(&c_text(&path)) };
        let library = library.map_err(|why| format!("its library cannot be loaded: {why}"))?;
        let functions = Functions { library, version };
        // Some FMUs keep these pointers.
        let [name, token, resources] =
            [(); 3].map(|()| c_text(&order.text()).into_raw().cast_const());
        let mut ports = Vec::new();
        for _ in 0..order.word() {
            let (name, kind) = (order.text(), order.text());
            ports.push(Port {
                reference: order.word() as u32,
                flags: order.word(),
                value: order.float(),
                coding: coding(version, &kind),
                get: functions.find(&format!("Get{kind}"))?,
                set: functions.find(&format!("Set{kind}"))?,
                name,
                kind,
            });
        }
        let step = functions.find("DoStep")?;
        let instance = if version == 2 {
            let make = functions.find("Instantiate")?;
            call!(make, (name => Text, CO_SIMULATION => c_int, token => Text, resources => Text,
                &CALLBACKS => *const Callbacks, 0 => c_int, 0 => c_int) -> Instance)
        } else {
            // It is not visible, logs no detail, has no event mode and does not return early.
            let make = functions.find("InstantiateCoSimulation")?;
            call!(make, (name => Text, token => Text, resources => Text,
                false => bool, false => bool, false => bool, false => bool, null() => *const u32, 0 => usize,
                null_mut() => *mut c_void, log_3 => unsafe extern "C" fn(*mut c_void, Status, Text, Text),
                null() => *const c_void) -> Instance)
        };
        if instance.is_null() {
            return Err(failure("it gave no instance".to_owned()));
        }
        Ok(Self {
            functions,
            step,
            instance,
            ports,
            is_initialised: false,
            worst: 0.into(),
        })
    }

    fn check(&self, function: &Function, status: Status) -> Result<(), String> {
        self.worst.set(self.worst.get().max(status));
        let word = match status {
            0 | WARNING => return Ok(()),
            DISCARD => "Discard",
            ERROR => "Error",
            FATAL => "Fatal",
            _ => "a status that it may not",
        };
        Err(failure(format!("`{}` returned {word}", function.name)))
    }

    /// Calls a function that takes only the instance.
    fn tell(&self, name: &str) -> Result<(), String> {
        let function = self.functions.find(name)?;
        self.check(
            &function,
            call!(function, (self.instance => Instance) -> Status),
        )
    }

    /// Gets or sets one value.
    fn access(&self, function: &Function, port: &Port, word: &mut u64) -> Result<(), String> {
        let (instance, reference) = (self.instance, &raw const port.reference);
        let status = match self.functions.version {
            2 => {
                call!(function, (instance => Instance, reference => *const u32, 1 => usize, word => *mut u64) -> Status)
            }
            _ => {
                call!(function, (instance => Instance, reference => *const u32, 1 => usize, word => *mut u64, 1 => usize) -> Status)
            }
        };
        self.check(function, status)
            .map_err(|why| format!("for `{}`, {why}", port.name))
    }

    fn set(&self, port: &Port) -> Result<(), String> {
        let (encode, decode) = port.coding;
        let fits = match &*port.kind {
            "Float32" => true,
            "Boolean" => [0.0, 1.0].contains(&port.value),
            _ => decode(encode(port.value)) == port.value,
        };
        if !fits {
            return Err(format!(
                "`{}` has the type {}, and cannot be {}",
                port.name, port.kind, port.value
            ));
        }
        self.access(&port.set, port, &mut encode(port.value))
    }

    fn ports(&self, flag: u64) -> impl Iterator<Item = &Port> {
        self.ports.iter().filter(move |it| it.flags & flag != 0)
    }

    pub fn initialise(&mut self) -> Result<(), String> {
        self.ports(port::PRESET).try_for_each(|it| self.set(it))?;
        // It gets no tolerance and no stop time, and starts at 0.
        if self.functions.version == 2 {
            let set_up = self.functions.find("SetupExperiment")?;
            let status = call!(set_up, (self.instance => Instance, 0 => c_int, 0.0 => f64, 0.0 => f64, 0 => c_int, 0.0 => f64) -> Status);
            self.check(&set_up, status)?;
            self.tell("EnterInitializationMode")?;
        } else {
            let enter = self.functions.find("EnterInitializationMode")?;
            let status = call!(enter, (self.instance => Instance, false => bool, 0.0 => f64, 0.0 => f64, false => bool, 0.0 => f64) -> Status);
            self.check(&enter, status)?;
        }
        self.ports(port::STARTED).try_for_each(|it| self.set(it))?;
        self.tell("ExitInitializationMode")?;
        self.is_initialised = true;
        Ok(())
    }

    pub fn advance(&mut self, order: &mut Message) -> Result<(), String> {
        let (time, period) = (order.float(), order.float());
        for at in 0..self.ports.len() {
            if self.ports[at].flags & port::DRIVEN != 0 {
                let value = order.float();
                // To set a tunable parameter is an event, even if it has that value.
                if core::mem::replace(&mut self.ports[at].value, value) != value || time == 0.0 {
                    self.set(&self.ports[at])?;
                }
            }
        }
        let (status, reached, has_ended) = match self.functions.version {
            2 => self.step_2(time, period)?,
            _ => self.step_3(time, period),
        };
        match (self.check(&self.step, status), status) {
            (_, ..=DISCARD) if has_ended => Err(failure(format!(
                "it ended the simulation itself, at {reached} s"
            ))),
            // A step may be tried again only from a saved state, and the controller's period is fixed.
            (Err(why), DISCARD) => Err(format!("it got only to {reached} s in this step: {why}")),
            (result, _) => result,
        }
    }

    /// The status, the time that it has reached, and whether it has ended the simulation.
    fn step_2(&self, time: f64, period: f64) -> Result<(Status, f64, bool), String> {
        let status = call!(self.step, (self.instance => Instance, time => f64, period => f64, 1 => c_int) -> Status);
        let (mut reached, mut has_ended) = (time, 0);
        if status == DISCARD {
            let (real, boolean) = (
                self.functions.find("GetRealStatus")?,
                self.functions.find("GetBooleanStatus")?,
            );
            call!(real, (self.instance => Instance, LAST_SUCCESSFUL_TIME => c_int, &mut reached => *mut f64) -> Status);
            call!(boolean, (self.instance => Instance, TERMINATED => c_int, &mut has_ended => *mut c_int) -> Status);
        }
        Ok((status, reached, has_ended != 0))
    }

    fn step_3(&self, time: f64, period: f64) -> (Status, f64, bool) {
        let (mut has_event, mut has_ended, mut is_early, mut reached) = (0, 0, 0, time);
        let status = call!(self.step, (self.instance => Instance, time => f64, period => f64, true => bool,
            &mut has_event => *mut u8, &mut has_ended => *mut u8, &mut is_early => *mut u8, &mut reached => *mut f64) -> Status);
        (status, reached, has_ended != 0)
    }

    pub fn answer(&self, answer: &mut Message) -> Result<(), String> {
        answer.begin(DONE);
        for port in self.ports(port::READ) {
            let mut word = 0;
            self.access(&port.get, port, &mut word)?;
            answer.put_float(port.coding.1(word));
        }
        answer.put_text(&take_log());
        Ok(())
    }

    /// After an error the instance may only be freed, and after a fatal one nothing may be called.
    pub fn end(self) -> Result<(), String> {
        let mut result = Ok(());
        if self.is_initialised && self.worst.get() < ERROR {
            result = self.tell("Terminate");
        }
        if self.worst.get() < FATAL {
            let release = self.functions.find("FreeInstance")?;
            call!(release, (self.instance => Instance) -> ());
        }
        result
    }
}
