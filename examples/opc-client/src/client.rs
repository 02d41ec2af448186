use std::collections::BTreeMap;

use crate::server::{Change, Server, SessionId, Status};

/// What the client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Disconnected,
    Connected,
    Browsing,
    Reading,
    Writing,
    Subscribed,
    Down,
}

/// A client with at most one session.
pub struct Client {
    phase: Phase,
    server: Server,
    session: Option<SessionId>,
    /// Writes are sent together, when the client turns to something else.
    unsent: BTreeMap<String, i32>,
}

#[statecov::machine(state = self.phase, spec = "client.mmd")]
impl Client {
    pub fn new(server: Server) -> Self {
        Self { phase: Phase::Disconnected, server, session: None, unsent: BTreeMap::new() }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Opens a session.
    pub fn connect(&mut self) -> Result<(), Status> {
        if matches!(self.phase, Phase::Connected | Phase::Down) {
            return Err(Status::InvalidState);
        }
        self.session = Some(self.server.open_session()?);
        self.phase = Phase::Connected;
        Ok(())
    }

    /// Lists the tags in a folder.
    pub fn browse(&mut self, folder: &str) -> Result<Vec<String>, Status> {
        self.finish_work()?;
        self.phase = Phase::Browsing;
        Ok(self.server.tags_in(folder))
    }

    /// Reads a tag's value.
    pub fn read(&mut self, tag: &str) -> Result<i32, Status> {
        self.finish_work()?;
        self.phase = Phase::Reading;
        self.server.read(tag)
    }

    /// Queues a value for a tag. The last value for each tag is sent.
    pub fn write(&mut self, tag: &str, value: i32) -> Result<(), Status> {
        if self.phase != Phase::Writing {
            self.finish_work()?;
        }
        self.phase = Phase::Writing;
        self.server.check_write(tag, value)?;
        self.unsent.insert(tag.to_owned(), value);
        Ok(())
    }

    /// Watches a tag for changes of at least `deadband`, until the client turns to something else.
    pub fn subscribe(&mut self, tag: &str, deadband: u32) -> Result<(), Status> {
        let session = self.finish_work()?;
        self.phase = Phase::Subscribed;
        self.server.watch(session, tag, deadband)
    }

    /// Takes the changes that the server has reported since the last call.
    pub fn changes(&mut self) -> Vec<Change> {
        match self.session {
            Some(session) => self.server.publish(session),
            None => Vec::new(),
        }
    }

    /// Closes the session.
    pub fn disconnect(&mut self) -> Result<(), Status> {
        let session = self.finish_work()?;
        self.server.close_session(session);
        self.session = None;
        self.phase = Phase::Disconnected;
        Ok(())
    }

    /// Stops the client for good.
    pub fn shutdown(&mut self) {
        self.session = None;
        self.phase = Phase::Down;
    }

    fn finish_work(&mut self) -> Result<SessionId, Status> {
        let session = self.session.ok_or(Status::NoSession)?;
        if self.phase == Phase::Subscribed {
            self.server.unwatch(session);
        }
        while let Some((tag, value)) = self.unsent.pop_first() {
            self.server.set(&tag, value);
        }
        Ok(session)
    }
}
