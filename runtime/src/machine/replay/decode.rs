//! Reads the parts of [messages](crate::wire). What they describe is kept for good, as it is on the target.

extern crate std;

use std::boxed::Box;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::string::String;
use std::sync::{Arc, OnceLock};
use std::vec::Vec;

use super::Fault;
use super::script::{Mark, Script, Scripts};
use crate::machine::{Access, Claim, Machine, Method, Noting, Site};
use crate::name::TypeName;
use crate::wire::Stroke;

/// The core knows a type by a function that gives its name, so there must be one for each.
static TYPES: [OnceLock<&'static str>; 256] = [const { OnceLock::new() }; 256];

fn type_name<const ROW: usize, const COLUMN: usize>() -> &'static str {
    TYPES[ROW * 16 + COLUMN].get().unwrap_or(&"")
}

macro_rules! type_names {
    ($($row:literal)*) => { [$(type_names!($row: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)),*] };
    ($row:literal: $($column:literal)*) => { [$(type_name::<$row, $column>),*] };
}

static TYPE_NAMES: [[TypeName; 16]; 16] = type_names!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// What the target has sent the fields of, by its address.
type Known<T> = HashMap<u32, T>;

/// A watch of the target's.
pub struct Watched {
    pub address: usize,
    pub of: TypeName,
    pub reader: u32,
    pub scripts: Scripts,
}

pub struct Decoder {
    input: Box<dyn Read + Send>,
    texts: HashSet<&'static str>,
    machines: Known<&'static Machine>,
    methods: Known<&'static Method>,
    sites: Known<&'static Site>,
    claims: Known<&'static Claim>,
    types: Known<TypeName>,
    listings: Known<Arc<Script>>,
    /// The places that the target has dropped since these were last taken.
    pub forgotten: Vec<usize>,
}

impl Decoder {
    pub fn new(input: Box<dyn Read + Send>) -> Self {
        Self {
            input,
            texts: HashSet::new(),
            machines: Known::new(),
            methods: Known::new(),
            sites: Known::new(),
            claims: Known::new(),
            types: Known::new(),
            listings: Known::new(),
            forgotten: Vec::new(),
        }
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map_err(|_| Fault::Cut)?;
        Ok(bytes)
    }

    pub fn byte(&mut self) -> Result<u8, Fault> {
        self.bytes().map(u8::from_le_bytes)
    }

    pub fn flag(&mut self) -> Result<bool, Fault> {
        self.one_of(&[false, true])
    }

    /// The value of an enum, given all of them in order.
    pub fn one_of<T: Copy>(&mut self, all: &[T]) -> Result<T, Fault> {
        all.get(usize::from(self.byte()?))
            .copied()
            .ok_or(Fault::Senseless)
    }

    pub fn word(&mut self) -> Result<u32, Fault> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn address(&mut self) -> Result<usize, Fault> {
        self.word().map(|it| it as usize)
    }

    pub fn long(&mut self) -> Result<u64, Fault> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn string(&mut self) -> Result<String, Fault> {
        let mut bytes = std::vec![0; u16::from_le_bytes(self.bytes()?).into()];
        self.input.read_exact(&mut bytes).map_err(|_| Fault::Cut)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The same text always has the same address, which the core takes for its identity.
    pub fn text(&mut self) -> Result<&'static str, Fault> {
        let text = self.string()?;
        let known = self.texts.get(&*text).copied();
        let text = known.unwrap_or_else(|| text.leak());
        self.texts.insert(text);
        Ok(text)
    }

    /// Reads a reference. `fields` gives how to make the thing, which is done only the first time.
    fn referred<T: Copy, M: FnOnce() -> T>(
        &mut self,
        known: fn(&mut Self) -> &mut Known<T>,
        fields: impl FnOnce(&mut Self) -> Result<M, Fault>,
    ) -> Result<T, Fault> {
        let address = self.word()?;
        if self.flag()? {
            let make = fields(self)?;
            known(self).entry(address).or_insert_with(make);
        }
        known(self).get(&address).copied().ok_or(Fault::Senseless)
    }

    pub fn machine(&mut self) -> Result<&'static Machine, Fault> {
        self.referred(
            |it| &mut it.machines,
            |it| {
                let (name, key, family, at) = (it.text()?, it.long()?, it.long()?, it.text()?);
                let (depth, parts, sees_births) = (it.byte()?, it.byte()?, it.flag()?);
                let transient = (0..it.byte()?)
                    .map(|_| it.text())
                    .collect::<Result<Vec<_>, _>>()?;
                Ok(move || {
                    leak(Machine {
                        name,
                        key,
                        family,
                        at,
                        transient: transient.leak(),
                        depth,
                        parts,
                        sees_births,
                    })
                })
            },
        )
    }

    pub fn method(&mut self) -> Result<&'static Method, Fault> {
        self.referred(
            |it| &mut it.methods,
            |it| {
                let (machine, name, at) = (*it.machine()?, it.text()?, it.text()?);
                let access = it.one_of(&[
                    Access::Exclusive,
                    Access::Shared,
                    Access::Moved,
                    Access::Local,
                ])?;
                let (traits, mut noted) = (it.byte()?, None);
                if it.flag()? {
                    let earlier = it.byte()?;
                    noted = Some((
                        earlier,
                        (0..it.byte()?)
                            .map(|_| it.long())
                            .collect::<Result<Vec<_>, _>>()?,
                    ));
                }
                Ok(move || {
                    let noting = noted.map(|(earlier, delays)| {
                        leak(Noting {
                            earlier,
                            delays: delays.leak(),
                        })
                    });
                    leak(Method {
                        machine,
                        noting,
                        name,
                        at,
                        access,
                        traits,
                    })
                })
            },
        )
    }

    pub fn site(&mut self) -> Result<&'static Site, Fault> {
        self.referred(
            |it| &mut it.sites,
            |it| {
                let (at, function, marks) = (it.text()?, it.text()?, it.byte()?);
                Ok(move || {
                    leak(Site {
                        at,
                        function,
                        marks,
                    })
                })
            },
        )
    }

    pub fn claim(&mut self) -> Result<&'static Claim, Fault> {
        self.referred(
            |it| &mut it.claims,
            |it| {
                let (machine, part, is_first) =
                    (*it.machine()?, it.flag()?.then_some(it.byte()?), it.flag()?);
                Ok(move || {
                    leak(Claim {
                        machine,
                        part,
                        is_first,
                        owner: "",
                    })
                })
            },
        )
    }

    pub fn type_name(&mut self) -> Result<TypeName, Fault> {
        self.referred(
            |it| &mut it.types,
            |it| {
                let name = it.text()?;
                let position = TYPES.iter().position(|it| *it.get_or_init(|| name) == name);
                let function = TYPE_NAMES.as_flattened()[position.ok_or(Fault::TooManyTypes)?];
                Ok(move || function)
            },
        )
    }

    fn script(&mut self) -> Result<Script, Fault> {
        let mut script = Vec::new();
        loop {
            let mark = match Stroke::of(self.byte()?).ok_or(Fault::Senseless)? {
                Stroke::End => return Ok(script),
                Stroke::Text => Mark::Text(self.string()?),
                Stroke::Number => Mark::Number(self.flag()?, u128::from_le_bytes(self.bytes()?)),
                Stroke::TypeItself => Mark::TypeItself(self.text()?),
                Stroke::TypeState => Mark::TypeState(self.text()?),
                Stroke::Stop => Mark::Stop(self.address()?, self.type_name()?, self.flag()?),
                Stroke::Part => Mark::Part(self.byte()?),
                Stroke::Share => Mark::Share(self.address()?),
                Stroke::Value => Mark::Value(self.text()?, self.script()?),
                Stroke::Forgot => {
                    let address = self.address()?;
                    self.forgotten.push(address);
                    continue;
                }
                plain => Mark::Plain(plain),
            };
            script.push(mark);
        }
    }

    pub fn watch(&mut self) -> Result<Watched, Fault> {
        let (address, of, reader) = (self.address()?, self.type_name()?, self.word()?);
        let name = self.script()?;
        if self.flag()? {
            let listing = self.script()?;
            self.listings.insert(reader, listing.into());
        }
        let scripts = Scripts {
            name: Some(name),
            listing: self.listings.get(&reader).cloned(),
            values: self.flag()?.then(|| self.script()).transpose()?,
            places: Vec::new(),
        };
        Ok(Watched {
            address,
            of,
            reader,
            scripts,
        })
    }

    /// An address and a type, with the scripts of the places there.
    pub fn places(&mut self) -> Result<Watched, Fault> {
        let (address, of, mut scripts) = (self.address()?, self.type_name()?, Scripts::default());
        while self.flag()? {
            scripts
                .places
                .push((u16::from_le_bytes(self.bytes()?), self.script()?));
        }
        Ok(Watched {
            address,
            of,
            reader: 0,
            scripts,
        })
    }
}
