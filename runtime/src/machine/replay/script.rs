//! Does to a name what a reader did on the target, as often as the core asks.

extern crate std;

use core::cell::RefCell;
use core::ptr::without_provenance;
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

use crate::layout::Loss;
use crate::machine::lose;
use crate::name::{Name, TypeName};
use crate::wire::Stroke;

/// A [`Stroke`] with what follows it.
pub enum Mark {
    Plain(Stroke),
    Text(String),
    Number(bool, u128),
    TypeItself(&'static str),
    TypeState(&'static str),
    Stop(usize, TypeName, bool),
    Part(u8),
    Share(usize),
    Value(&'static str, Script),
}

pub type Script = Vec<Mark>;

/// Those of one message.
#[derive(Default)]
pub struct Scripts {
    pub name: Option<Script>,
    pub listing: Option<Arc<Script>>,
    pub values: Option<Script>,
    /// By the low bits of the machine's key.
    pub places: Vec<(u16, Script)>,
}

std::thread_local! {
    /// A reader is a plain function, so it finds its scripts here.
    pub static CURRENT: RefCell<Scripts> = RefCell::default();
}

/// The reader of the message's watch.
pub fn read_watch(out: &mut Name) {
    CURRENT.with_borrow(|scripts| {
        let script = if out.is_listing() {
            scripts.listing.as_deref()
        } else if out.wants_values() {
            scripts.values.as_ref()
        } else {
            scripts.name.as_ref()
        };
        match script {
            Some(script) => play(script, out),
            None => out.unreadable(),
        }
    });
}

/// The reader of every place.
fn read_place(_: *const (), out: &mut Name) {
    CURRENT.with_borrow(|scripts| {
        match scripts
            .places
            .iter()
            .find(|(machine, _)| *machine == out.trail.key as u16)
        {
            _ if out.is_listing() || out.wants_values() => out.unreadable(),
            Some((_, script)) => play(script, out),
            None => {
                lose(Loss::Forgotten, "statecov.toml");
                out.unreadable();
            }
        }
    });
}

fn play(script: &[Mark], out: &mut Name) {
    // How many levels that do not count are open.
    let mut skipped = 0_usize;
    let mut tuples = Vec::new();
    for mark in script {
        match mark {
            Mark::Plain(Stroke::Descend) => skipped += usize::from(skipped > 0 || !out.descend()),
            Mark::Plain(Stroke::Ascend) if skipped > 0 => skipped -= 1,
            _ if skipped > 0 => {}
            Mark::Plain(Stroke::Ascend) => out.ascend(),
            Mark::Plain(Stroke::Unreadable) => out.unreadable(),
            Mark::Plain(Stroke::Compute) => out.compute(),
            Mark::Plain(Stroke::ExcludeWriters) if !out.exclude_writers() => return,
            Mark::Plain(Stroke::ExcludeSharers) if !out.exclude_sharers() => return,
            Mark::Plain(Stroke::BeginTuple) => tuples.push(out.begin_tuple()),
            Mark::Plain(Stroke::EndTuple) => out.end_tuple(tuples.pop().unwrap_or(0)),
            Mark::Plain(_) => out.wind(),
            Mark::Text(text) => out.text(text),
            Mark::Number(is_negative, size) => out.number(*is_negative, *size),
            Mark::TypeItself(name) => out.type_itself(name),
            Mark::TypeState(name) => out.type_state(name),
            Mark::Stop(address, of, is_root) => {
                out.stop(without_provenance(*address), *of, read_place, *is_root)
            }
            Mark::Part(part) => out.part(*part),
            Mark::Share(address) => out.share(without_provenance(*address)),
            Mark::Value(key, value) => out.value(key, &|out| play(value, out)),
        }
    }
}
