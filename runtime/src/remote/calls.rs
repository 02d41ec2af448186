//! The messages of steps and writes.

use core::cell::Cell;

use super::link::{Kind, Link};
use super::thread::{self, Recorder};
use crate::machine::step::Call;
use crate::machine::watch::Watch;
use crate::machine::{Action, Arrival, Claim, Machine, Method, Reason, Site, marks};
use crate::name::TypeName;
use crate::wire::Message;

fn address<T>(value: &T) -> usize {
    core::ptr::from_ref(value).addr()
}

impl Link {
    #[inline(never)]
    pub fn machine(&mut self, machine: &Machine) {
        if self.refer(address(machine), Kind::Machine) {
            self.text(machine.name);
            self.long(machine.key);
            self.long(machine.family);
            self.text(machine.at);
            self.bytes(&[
                machine.depth,
                machine.parts,
                machine.sees_births.into(),
                machine.transient.len() as u8,
            ]);
            machine.transient.iter().for_each(|it| self.text(it));
        }
    }

    fn method(&mut self, method: &Method) {
        if self.refer(address(method), Kind::Method) {
            self.machine(&method.machine);
            self.text(method.name);
            self.text(method.at);
            let noting = method.noting.filter(|_| cfg!(statecov_values));
            self.bytes(&[method.access as u8, method.traits, noting.is_some().into()]);
            if let Some(noting) = noting {
                self.bytes(&[noting.earlier, noting.delays.len() as u8]);
                noting.delays.iter().for_each(|&it| self.long(it));
            }
        }
    }

    #[inline(never)]
    fn site(&mut self, site: &Site) {
        if self.refer(address(site), Kind::Site) {
            self.text(site.at);
            self.text(site.function);
            self.byte(site.marks);
        }
    }
}

/// The watch that is run once more as a call ends. It lies in the call's guard, and so takes none of the recorder's memory.
pub struct Kept {
    /// The low bits of its machine's.
    key: u16,
    watch: Cell<Option<Watch>>,
}

impl Kept {
    #[inline(always)]
    pub const fn new(key: u64) -> Self {
        Self {
            key: key as u16,
            watch: Cell::new(None),
        }
    }

    #[inline(always)]
    pub fn keep(&self, _call: u32, watch: &Watch) {
        self.watch.set(Some(*watch));
    }

    #[inline(never)]
    pub fn leave(&mut self, call: u32) {
        thread::with(|recorder| {
            recorder.begin(Message::Leave);
            recorder.link.word(call as usize);
            let watch = self.watch.get_mut();
            recorder.link.flag(watch.is_some());
            if let Some(watch) = watch {
                recorder.watch(watch, Some(self.key));
            }
        });
    }
}

pub fn enter(method: &'static Method, watch: &Watch) -> u32 {
    enter_as(Message::Enter, method, watch)
}

#[inline(never)]
pub fn enter_as(message: Message, method: &'static Method, watch: &Watch) -> u32 {
    let call = thread::with(|recorder| {
        let call = recorder.begin(message);
        recorder.link.method(method);
        recorder.watch(watch, Some(method.machine.key as u16));
        call
    });
    call.unwrap_or(Call::NONE)
}

/// Only the recorder can tell.
#[inline(always)]
pub fn may_be_place(_address: usize) -> bool {
    true
}

/// Tells of a write.
#[inline(always)]
pub fn see(action: Action, site: &'static Site, value: *const (), of: TypeName) {
    thread::with(|recorder| recorder.see(action, site, value, of));
}

impl Recorder {
    pub fn enter_frame(&mut self, function: &str) -> u32 {
        self.enter_frame_as(Message::Frame, function)
    }

    pub fn enter_frame_as(&mut self, message: Message, function: &str) -> u32 {
        let call = self.begin(message);
        self.link.text(function);
        call
    }

    pub fn see(&mut self, action: Action, site: &Site, value: *const (), of: TypeName) {
        let wanted = Some(of).filter(|_| action != Action::Unrelated);
        if site.is(marks::SURE) || self.places.has(value.addr(), wanted) {
            self.begin(Message::See);
            self.link.byte(action as u8);
            self.link.site(site);
            self.places_at(value, of);
        }
    }

    pub fn claim(&mut self, reason: Reason, at: &str, claim: &Claim, watch: &Watch) {
        self.begin(Message::Claim);
        self.link.byte(reason as u8);
        self.link.text(at);
        if self.link.refer(address(claim), Kind::Claim) {
            self.link.machine(&claim.machine);
            self.link.bytes(&[
                claim.part.is_some().into(),
                claim.part.unwrap_or(0),
                claim.is_first.into(),
            ]);
        }
        self.watch(watch, Some(claim.machine.key as u16));
    }

    pub fn arrive(&mut self, arrival: Arrival, machine: &Machine, site: &Site, watch: &Watch) {
        self.begin(Message::Arrive);
        self.link.byte(arrival as u8);
        self.link.machine(machine);
        self.link.site(site);
        self.watch(watch, Some(machine.key as u16));
    }

    pub fn read_event(&mut self, key: u64, at: &str, watch: &Watch) {
        self.begin(Message::Event);
        self.link.long(key);
        self.link.text(at);
        self.watch(watch, None);
    }

    pub fn read_arguments(&mut self, key: u64, watch: &Watch) {
        self.begin(Message::Arguments);
        self.link.long(key);
        self.watch(watch, None);
    }

    pub fn catch_up_all(&mut self) {
        self.begin(Message::CatchUp);
    }
}
