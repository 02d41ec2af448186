use statecov_tests::Project;

const SOURCE: &str = r#"
pub mod tcp {
    pub enum State { Closed, Open, Poisoned }
    pub enum Colour { Red, Green }
    pub struct Socket { pub state: State, pub colour: Colour }
    impl Socket {
        pub fn open(&mut self) { let _ = std::mem::replace(&mut self.state, State::Poisoned); self.state = State::Open; }
        pub fn paint(&mut self) { if let Colour::Red = self.colour { self.colour = Colour::Green; } }
    }
}
pub mod udp {
    #[derive(Clone, Copy)]
    pub enum Phase { Idle, Bound }
    pub struct Socket(pub std::cell::Cell<Phase>);
    impl Socket { pub fn bind(&self) { self.0.set(Phase::Bound); } }
}
#[cfg(feature = "extra")]
pub mod extra {
    pub struct Radio { state: crate::tcp::State }
    impl Radio { pub fn stop(&mut self) { self.state = crate::tcp::State::Closed; } }
}
pub struct Core { pub phase: udp::Phase }
pub struct Node(Core);
impl std::ops::Deref for Node { type Target = Core; fn deref(&self) -> &Core { &self.0 } }
impl std::ops::DerefMut for Node { fn deref_mut(&mut self) -> &mut Core { &mut self.0 } }
impl Node { pub fn join(&mut self) { self.phase = udp::Phase::Bound; } }
pub enum Event { Press }
pub enum Light { Off, On }
impl Light { pub fn next(self, event: Event) -> Self { let Event::Press = event; Light::On } }
pub struct Door<S>(S);
impl Door<u8> { pub fn widen(self) -> Door<u16> { Door(1) } }
impl Door<u16> { pub fn narrow(self) -> Door<u8> { Door(1) } }
pub fn scan() { let mut phase = udp::Phase::Idle; if let udp::Phase::Idle = phase { phase = udp::Phase::Bound; } _ = phase; }

#[test]
fn all() {
    tcp::Socket { state: tcp::State::Closed, colour: tcp::Colour::Red }.open();
    udp::Socket(udp::Phase::Idle.into()).bind();
    Light::Off.next(Event::Press);
    Door(1_u8).widen();
    scan();
    Node(Core { phase: udp::Phase::Idle }).join();
}
"#;

#[test]
fn what_init_writes_runs_as_it_is() {
    let project = Project::library(SOURCE).dependency("[features]\nextra = []");
    project
        .statecov(&["init"])
        .exits(0)
        .says("statecov.toml with 6 machines, and 2 more commented out");
    let written = project.read("statecov.toml");
    assert!(
        written.contains("# type = \"extra::Radio\"")
            && written.contains("# state = \"self.colour\""),
        "{written}"
    );

    project.statecov(&["test", "--lib"]).exits(0);
    for (name, transition) in [
        ("tcp_Socket", "Closed -open-> Open x1"),
        ("udp_Socket", "Idle -bind-> Bound x1"),
        ("Node", "Idle -join-> Bound x1"),
        ("Light", "Off -Press-> On x1"),
        ("Door", "u8 -widen-> u16 x1"),
        ("scan", "Idle -scan-> Bound x1"),
    ] {
        assert_eq!(project.report().machine(name).transitions(), [transition]);
    }
}

const BREAKER: &str = r#"
use std::sync::{Arc, Mutex};
#[derive(Clone, Copy, PartialEq)]
enum State { Closed, Open }
struct Shared { state: State }
impl Shared {
    fn set(&mut self, state: State) { self.state = state; }
    fn trip(&mut self) { self.set(State::Open); }
}
struct Inner { shared: Mutex<Shared> }
pub struct Breaker { inner: Arc<Inner> }
impl Breaker {
    pub fn on_error(&self) { let mut shared = self.inner.shared.lock().unwrap(); if shared.state == State::Closed { shared.trip(); } }
}

pub enum Event { Press }
#[derive(Clone, Copy)]
pub enum Light { Off, On }
impl Light { fn next(self, event: Event) -> Self { let Event::Press = event; Light::On } }
pub trait Bulb { fn glow(&mut self); }
pub struct Lamp<B> { state: Light, bulb: B }
impl<B: Bulb> Lamp<B> {
    pub fn new(bulb: B) -> Self { Self { state: Light::Off, bulb } }
    pub fn handle(&mut self, event: Event) { self.state = self.state.next(event); self.bulb.glow(); }
}

#[test]
fn trips() { Breaker { inner: Arc::new(Inner { shared: Mutex::new(Shared { state: State::Closed }) }) }.on_error(); }
"#;

#[test]
fn init_declares_the_outer_type_once_with_its_diagram() {
    let design = "# Design\n\n```mermaid\nstateDiagram-v2\nOpen --> Merged\nDraft --> Open\nOpen --> Closed\nClosed --> Locked\n```\n\n\
        ```mermaid\nstateDiagram-v2\n[*] --> CLOSED\nCLOSED --> OPEN : on_error\n```\n";
    let project = Project::library(BREAKER).file("docs/design.md", design);
    project
        .statecov(&["init"])
        .exits(0)
        .says("2 machines, and 1 more commented out")
        .says("docs/design.md#2, which draws the states of `Breaker`");
    assert!(!project.path("tests").exists());
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(
        report.machine("Breaker").transitions(),
        ["Closed -on_error-> Open x1"]
    );
    assert_eq!(report.machine("Breaker").total("transitions"), (1, 1));
    assert_eq!(report.machine("Lamp").total("states"), (0, 2));

    project.statecov(&["init", "--force", "--driver"]).exits(0);
    assert!(project.read("tests/stubs/mod.rs").contains("BulbStub"));
}

#[test]
fn init_replaces_a_file_only_when_told_to() {
    let project = Project::library("pub fn one() {}").file("statecov.toml", "# mine");
    project.statecov(&["init"]).exits(2).says("--force");
    project
        .statecov(&["init", "--dry-run"])
        .exits(0)
        .says("Nothing here looked like a machine");
    assert_eq!(project.read("statecov.toml"), "# mine");
    project
        .statecov(&["init", "--force"])
        .exits(0)
        .says("0 machines");
    assert!(project.read("statecov.toml").contains("# [[machine]]"));
}
