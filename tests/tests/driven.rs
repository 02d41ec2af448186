//! Generated tests and scenarios for machines that are not a plain struct with a getter.

use statecov_tests::Project;

const LAMP: &str = "stateDiagram-v2\n[*] --> Off\nOff --> On : light\nOn --> Off : darken\n";

/// Generates tests that must take both arrows of the lamp, and must fail once `darken` is broken.
fn covers_the_lamp_and_catches(project: &Project, right: &str, wrong: &str) {
    project
        .statecov(&["generate", "--output-path", "tests/generated.rs"])
        .exits(0);
    project.statecov(&["test", "--test", "generated"]).exits(0);
    assert_eq!(
        project.report().machine("Lamp").total("transitions"),
        (2, 2)
    );
    project.edit("src/lib.rs", right, wrong);
    project.cargo(&["test", "--test", "generated"]).exits(101);
}

#[test]
fn an_async_machine_is_driven_in_the_runtime_that_its_crate_has() {
    let project = Project::library(
        "#[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Glow { #[default] Off, On }
        #[derive(Default)]
        pub struct Lamp { pub glow: Glow }
        impl Lamp {
            pub async fn light(&mut self) { tokio::spawn(async {}).await.unwrap(); self.glow = Glow::On; }
            pub async fn darken(&mut self) { self.glow = Glow::Off; }
        }",
    )
    .dependency("tokio = { version = '1', features = ['macros', 'rt'] }")
    .file("lamp.mmd", LAMP)
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'Lamp'\nstate = 'self.glow'\nspec = 'lamp.mmd'\n",
    );
    project
        .statecov(&["generate", "--cover", "sneak"])
        .exits(0)
        .says("2 sneak paths: 2 no change");
    project.write(
        "lit.mmd",
        "sequenceDiagram\nTest->>Lamp: light\nNote over Lamp: On\n",
    );
    project
        .statecov(&["scenario", "lit.mmd"])
        .exits(0)
        .says("1 passed");
    covers_the_lamp_and_catches(&project, "self.glow = Glow::Off", "self.glow = Glow::On");
}

#[test]
fn a_typestate_gets_written_tests() {
    let project = Project::library(
        "pub struct Off;
        pub struct On;
        pub struct Lamp<S>(S);
        impl Lamp<Off> {
            pub fn new() -> Self { Lamp(Off) }
            pub fn light(self) -> Lamp<On> { Lamp(On) }
        }
        impl Lamp<On> {
            pub fn darken(self) -> Lamp<Off> { Lamp(Off) }
        }",
    )
    .file("lamp.mmd", LAMP)
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'Lamp'\nstate = 'type'\nspec = 'lamp.mmd'\n",
    );
    covers_the_lamp_and_catches(
        &project,
        "-> Lamp<Off> { Lamp(Off) }",
        "-> Lamp<On> { Lamp(On) }",
    );
}

#[test]
fn a_state_with_a_payload_is_checked_by_its_debug_text() {
    let project = Project::library(
        "#[derive(Debug, Default)]
        enum Glow { #[default] Off, On { watts: u8 } }
        #[derive(Default)]
        pub struct Lamp { glow: Glow }
        impl Lamp {
            pub fn light(&mut self) { self.glow = Glow::On { watts: 9 }; }
            pub fn darken(&mut self) { self.glow = Glow::Off; }
            pub fn peek(&self) -> &dyn std::fmt::Debug { &self.glow }
        }",
    )
    .file("lamp.mmd", LAMP)
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'Lamp'\nstate = 'self.glow'\nspec = 'lamp.mmd'\ndriver.state = 'self.peek()'\n",
    );
    covers_the_lamp_and_catches(&project, "self.glow = Glow::Off", "let _ = Glow::Off");
}

const PEERS: &str = "use std::sync::{Arc, Mutex};
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub enum Line { #[default] Idle, Calling, Ringing }
    #[derive(Clone, Default)]
    pub struct Phone { line: Arc<Mutex<Line>> }
    impl Phone {
        pub fn dial(&self, other: &Phone) {
            *self.line.lock().unwrap() = Line::Calling;
            other.ring();
        }
        pub fn dial_later(&self, other: &Phone) {
            *self.line.lock().unwrap() = Line::Calling;
            let other = other.clone();
            std::thread::spawn(move || other.ring());
        }
        pub fn ring(&self) { *self.line.lock().unwrap() = Line::Ringing; }
    }";

#[test]
fn a_scenario_tells_two_instances_apart_and_waits_for_another_thread() {
    let call = |dial: &str, ring: &str| {
        format!(
            "sequenceDiagram\nactor Test\nparticipant bob as bob: Phone\nparticipant ann as ann: Phone\n\
             Test->>bob: {dial}(&ann)\n{ring}\nNote over ann: Ringing\nNote over bob: Calling\n"
        )
    };
    let project = Project::library(PEERS)
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'Phone'\nstate = 'self.line'\n",
        )
        .file("direct.mmd", call("dial", "bob->>ann: ring"))
        .file("threaded.mmd", call("dial_later", "bob-)ann: ring"))
        .file("backwards.mmd", call("dial", "ann->>bob: ring"));
    project
        .statecov(&["scenario", "direct.mmd", "threaded.mmd", "backwards.mmd"])
        .exits(101)
        .says("scenario direct ... passed")
        .says("scenario threaded ... passed")
        .says("scenario backwards ... failed");
}

#[test]
fn an_async_machine_needs_no_runtime() {
    let project = Project::library(
        "#[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Glow { #[default] Off, On }
        #[derive(Default)]
        pub struct Lamp { pub glow: Glow }
        impl Lamp {
            pub async fn light(&mut self) { self.glow = Glow::On; }
            pub async fn darken(&mut self) { self.glow = Glow::Off; }
        }",
    )
    .file("lamp.mmd", LAMP)
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'Lamp'\nstate = 'self.glow'\nspec = 'lamp.mmd'\n",
    );
    covers_the_lamp_and_catches(&project, "self.glow = Glow::Off", "self.glow = Glow::On");
}

#[test]
fn sneak_paths_compile_beside_private_modules_and_a_method_that_ends_the_machine() {
    let project = Project::library(
        "pub mod parts {
            mod bulb { #[derive(Default)] pub struct Bulb; }
            pub use bulb::Bulb;
        }
        pub mod lamp {
            use crate::parts::Bulb;
            #[derive(Debug)]
            enum Glow { Off, On }
            pub struct Lamp<P> { glow: Glow, plug: P }
            impl<P> Lamp<P> {
                pub fn new(plug: P) -> Self { Lamp { glow: Glow::Off, plug } }
                pub fn light(&mut self, _: Bulb) { self.glow = Glow::On; }
                pub fn darken(&mut self) { self.glow = Glow::Off; }
                pub fn release(self) -> P { self.plug }
            }
        }",
    )
    .file("lamp.mmd", LAMP)
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'lamp::Lamp'\nstate = 'self.glow'\nspec = 'lamp.mmd'\n\
         driver = { new = 'Lamp::new(0u8)', events.light = 'self.light(Bulb)' }\n",
    );
    project
        .statecov(&["generate", "--cover", "sneak"])
        .exits(0)
        .says("2 sneak paths: 2 no change");
}

#[test]
fn the_advice_for_tests_beside_the_code_makes_them_build() {
    let project = Project::library("pub mod lamp;\n")
        .file(
            "src/lamp.rs",
            "pub trait Relay { fn set(&mut self, on: bool); }
            #[derive(Debug)]
            enum Glow { Off, On }
            pub struct Lamp<R> { glow: Glow, relay: R }
            impl<R: Relay> Lamp<R> {
                pub fn new(relay: R) -> Self { Lamp { glow: Glow::Off, relay } }
                pub fn light(&mut self) { self.relay.set(true); self.glow = Glow::On; }
                pub fn darken(&mut self) { self.relay.set(false); self.glow = Glow::Off; }
            }\n",
        )
        .file("lamp.mmd", LAMP)
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'lamp::Lamp'\nstate = 'self.glow'\nspec = 'lamp.mmd'\n",
        );
    let driver = project.statecov(&["generate", "--driver"]).exits(0).stdout;
    project.write("statecov.toml", project.read("statecov.toml") + &driver);
    let said = project
        .statecov(&["generate", "--output-path", "src/generated.rs"])
        .exits(0)
        .stderr;
    for advice in said.lines().filter_map(|it| it.split_once("add `")) {
        let (item, path) = advice.1.split_once("` to ").unwrap();
        project.write(path, project.read(path) + item);
    }
    project.cargo(&["test", "--lib"]).exits(0).says("1 passed");
}
