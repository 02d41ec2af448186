//! Declarations that cannot work, and machines that do less than they seem to.

use statecov_tests::Project;

const PUMP: &str = r#"#![no_std]
pub enum Phase { Off, On }
pub struct Opaque;
pub struct Pump { pub phase: Phase, pub opaque: Opaque }
macro_rules! stop { () => { pub fn stop(&mut self) { self.phase = Phase::Off; } } }
impl Pump {
    pub fn start(&mut self, opaque: Opaque) { self.phase = Phase::On; self.opaque = opaque; }
    stop!();
}
pub struct Idle(pub Phase);
impl Idle { pub fn start(&mut self) { self.0 = Phase::On; } }
#[test]
fn starts() { Pump { phase: Phase::Off, opaque: Opaque }.start(Opaque); }
"#;

#[test]
fn a_state_or_an_event_that_cannot_be_read_is_refused_before_any_test() {
    let project = Project::library(PUMP);
    for (keys, message) in [
        (
            "state = 'self.phaze'",
            "its `state` does not compile: no field `phaze`",
        ),
        (
            "state = 'self.opaque'",
            "cannot name the values of `Opaque`",
        ),
        ("state = 'phase'", "none of its functions has the variable"),
        ("state = 'self.phase.take()'", "would change the state"),
        ("state = 'self.'", "is not a Rust expression"),
        (
            "state = 'self.phase'\nevent = 'input'",
            "none of its functions has the argument or local",
        ),
        (
            "state = 'self.phase'\nevent = 'opaque.kind'",
            "its `event` does not compile",
        ),
    ] {
        project.write(
            "statecov.toml",
            format!("[[machine]]\ntype = 'Pump'\n{keys}\n"),
        );
        project
            .statecov(&["test", "--lib"])
            .exits(2)
            .says(message)
            .says("statecov.toml:1")
            .never_says("1 passed");
    }
}

#[test]
fn the_summary_names_what_made_no_step() {
    let machines = "[[machine]]\ntype = 'Pump'\nstate = 'self.phase'\n[[machine]]\ntype = 'Idle'\nstate = 'self.0'";
    let project = Project::library(PUMP).file("statecov.toml", machines);
    let outcome = project.statecov(&["test", "--lib"]).exits(0);
    outcome
        .says("the methods that `stop!` defines make no steps of `Pump`")
        .says("no test made a step of it");
    assert_eq!(
        project.report().machine("Pump").transitions(),
        ["Off -start-> On x1"]
    );
}

#[test]
fn a_mistake_in_an_attributes_value_is_shown_where_it_stands() {
    let attributes = [
        ("state = self.0.take()", "`take` would change the state"),
        ("state = 1 + 2", "must start from `self`"),
        ("state = phase(self.0.lock())", "takes a lock or a borrow"),
        ("state = self.0, name = 1.5", "expected a name"),
        ("state = self.0, names = { 'a' = Off }", "expected a number"),
        ("state = self.0, depth = 0", "number would be zero"),
    ];
    let impls =
        attributes.map(|(keys, _)| format!("#[statecov::machine({keys})] impl Pump {{}}\n"));
    let project = Project::library(&(impls.concat() + "pub struct Pump(pub u8);")).with_attribute();
    let mut outcome = project.statecov(&["test", "--lib"]).exits(101);
    for (line, (_, message)) in (1..).zip(attributes) {
        outcome = outcome.says(message).says(&format!("src/lib.rs:{line}:"));
    }
    outcome.says("src/lib.rs:1:29");
}

#[test]
fn a_comma_inside_a_value_of_record_starts_no_key() {
    let source = r#"pub trait Pair<A> { type Item; fn first(&self) -> u8 { 1 } }
        impl Pair<u8> for u8 { type Item = u8; }
        pub fn of<A, B>(n: u8) -> u8 { n }
        macro_rules! pass { ($key:ident, $value:expr) => {
            statecov::record!(name = "n", $key = $value, event = 1 < 2, to = 0 == size_of::<&dyn Pair<u8, Item = u8>>(),)
        } }
        #[test] fn records() {
            statecov::record!(name = "m", from = of::<u8, u8>(0), to=*&2_u8 | 1);
            if false { pass!(from, 1 + 1 == 2); }
        }"#;
    let project = Project::library(source).with_attribute();
    project.cargo(&["test", "--lib"]).exits(0);
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(
        project.report().machine("m").transitions(),
        ["0 -record-> 3 x1"]
    );
}

#[test]
fn a_method_that_tests_add_is_no_step() {
    let source = "enum S { A, B, #[cfg(unix)] C } pub struct M { state: Option<S> }
        impl M {
            pub fn go(&mut self) { self.state = match self.state.take().unwrap() { S::C => Some(S::C), _ => Some(S::B) } }
            #[cfg(test)] fn rewind(&mut self) { self.state = Some(S::A) }
        }
        #[cfg(test)] mod tests {
            impl super::M { fn drive(&mut self) { self.state = Some(super::S::A); self.go() } }
            #[test] fn goes() { let mut m = super::M { state: Some(super::S::A) }; m.go(); m.drive(); m.rewind() }
        }";
    let keys = "[[machine]]\ntype = 'M'\nstate = 'self.state'\ntransient = ['None']\n";
    let project = Project::library(source).file("statecov.toml", keys).file(
        "m.mmd",
        "stateDiagram-v2\n[*] --> A\nA --> B : go\nB --> C : go",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("states"), (2, 3));
    assert_eq!(project.report().total("events"), (1, 1));
    project.write("statecov.toml", format!("{keys}spec = 'm.mmd'"));
    project.statecov(&["test", "--lib"]).exits(0);
}
