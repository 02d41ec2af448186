use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

const MAX_SESSIONS: usize = 2;

/// Why a request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    InvalidState,
    NoSession,
    TooManySessions,
    UnknownTag,
    NotWritable,
    OutOfRange,
}

/// A watched tag's new value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub tag: String,
    pub value: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SessionId(u32);

/// An in-memory server. Its clones are handles to the same plant.
#[derive(Clone, Default)]
pub struct Server(Rc<RefCell<Plant>>);

#[derive(Default)]
struct Plant {
    tags: BTreeMap<String, Tag>,
    sessions: BTreeMap<SessionId, Option<Watch>>,
    sessions_opened: u32,
}

struct Tag {
    value: i32,
    /// A sensor has none.
    writable: Option<RangeInclusive<i32>>,
}

struct Watch {
    tag: String,
    deadband: u32,
    last: i32,
    changes: Vec<Change>,
}

impl Server {
    /// A server with a motor and a tank.
    pub fn demo() -> Self {
        let server = Self::default();
        for (name, value, writable) in
            [("motor/speed", 0, Some(0..=3000)), ("motor/temperature", 21, None), ("tank/level", 40, None)]
        {
            server.0.borrow_mut().tags.insert(name.to_owned(), Tag { value, writable });
        }
        server
    }

    /// A tag's value.
    pub fn read(&self, tag: &str) -> Result<i32, Status> {
        self.0.borrow().tags.get(tag).map(|tag| tag.value).ok_or(Status::UnknownTag)
    }

    /// Changes a tag, as a client or the plant itself does, and tells those who watch it.
    pub fn set(&self, name: &str, value: i32) {
        let mut plant = self.0.borrow_mut();
        plant.tags.entry(name.to_owned()).and_modify(|tag| tag.value = value);
        for watch in plant.sessions.values_mut().flatten() {
            if watch.tag == name && value.abs_diff(watch.last) >= watch.deadband {
                watch.last = value;
                watch.changes.push(Change { tag: name.to_owned(), value });
            }
        }
    }

    /// How many sessions are open.
    pub fn sessions(&self) -> usize {
        self.0.borrow().sessions.len()
    }

    pub(crate) fn open_session(&self) -> Result<SessionId, Status> {
        if self.sessions() >= MAX_SESSIONS {
            return Err(Status::TooManySessions);
        }
        let mut plant = self.0.borrow_mut();
        plant.sessions_opened += 1;
        let session = SessionId(plant.sessions_opened);
        plant.sessions.insert(session, None);
        Ok(session)
    }

    pub(crate) fn close_session(&self, session: SessionId) {
        self.0.borrow_mut().sessions.remove(&session);
    }

    pub(crate) fn tags_in(&self, folder: &str) -> Vec<String> {
        let prefix = format!("{folder}/");
        self.0.borrow().tags.keys().filter(|name| name.starts_with(&prefix)).cloned().collect()
    }

    pub(crate) fn check_write(&self, tag: &str, value: i32) -> Result<(), Status> {
        match &self.0.borrow().tags.get(tag).ok_or(Status::UnknownTag)?.writable {
            None => Err(Status::NotWritable),
            Some(range) if value < *range.start() || value > *range.end() => Err(Status::OutOfRange),
            Some(_) => Ok(()),
        }
    }

    pub(crate) fn watch(&self, session: SessionId, tag: &str, deadband: u32) -> Result<(), Status> {
        let watch = Watch { tag: tag.to_owned(), deadband, last: self.read(tag)?, changes: Vec::new() };
        self.0.borrow_mut().sessions.insert(session, Some(watch));
        Ok(())
    }

    pub(crate) fn unwatch(&self, session: SessionId) {
        self.0.borrow_mut().sessions.insert(session, None);
    }

    pub(crate) fn publish(&self, session: SessionId) -> Vec<Change> {
        match self.0.borrow_mut().sessions.get_mut(&session) {
            Some(Some(watch)) => std::mem::take(&mut watch.changes),
            _ => Vec::new(),
        }
    }
}
