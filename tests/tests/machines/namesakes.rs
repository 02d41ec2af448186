//! States that are types of one name in different modules.

use statecov_tests::Project;

const DIAGRAM: &str = "stateDiagram-v2\n[*] --> Idle\nIdle --> RxWait\nRxWait --> Idle\nIdle --> tx_wait\ntx_wait --> Idle\n";
const TYPES: &str =
    "pub struct Idle; pub mod rx { pub struct Wait; } pub mod tx { pub struct Wait; }
    pub mod other { pub struct Idle; }";

/// `source` has a test that goes from `Idle` to `rx::Wait`, by `turn` to `tx::Wait`, and back.
fn check(source: &str, keys: &str) -> Project {
    check_in(Project::library(&format!("{TYPES}\n{source}")), keys)
}

fn check_in(project: Project, keys: &str) -> Project {
    let project = project
        .file(
            "statecov.toml",
            format!("[[machine]]\nname = 'Link'\nspec = 'link.mmd'\n{keys}"),
        )
        .file("link.mmd", DIAGRAM);
    project.statecov(&["test", "--lib"]).exits(3);
    let report = project.report();
    assert_eq!(
        report.machine("Link").violations(),
        ["rx::Wait -turn-> tx::Wait x1"]
    );
    assert_eq!(report.machine("Link").total("transitions"), (2, 4));
    project
}

#[test]
fn typestates_of_one_name_are_two_states() {
    let source = "pub struct Link<S = rx::Wait>(S);
        impl Link<Idle> { pub fn listen(self) -> Link { Link(rx::Wait) } }
        impl Link<rx::Wait> { pub fn turn(self) -> Link<tx::Wait> { Link(tx::Wait) } }
        impl Link<tx::Wait> { pub fn stop(self) -> Link<Idle> { Link(Idle) } }
        impl Link<tx::Wait> { pub fn untested(&self) {} }
        #[test] fn runs() { Link(Idle).listen().turn().stop(); }";
    let keys = "type = 'Link'\nstate = 'type'\n";
    let project = check(source, keys);
    let report = project.report();
    for (state, covered, total) in [("rx::Wait", 1, 1), ("tx::Wait", 1, 2)] {
        let lines = &report.machine("Link").state(state)["totals"]["lines"];
        assert_eq!(
            [&lines["covered"], &lines["total"]],
            [covered, total],
            "{state}"
        );
    }

    let names = "names = { 'rx::Wait' = 'Wait', 'tx::Wait' = 'Wait' }";
    project.write("statecov.toml", format!("[[machine]]\n{keys}{names}"));
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(
        project.report().machine("Link").transitions(),
        ["Idle -listen-> Wait x1", "Wait -stop-> Idle x1"]
    );
}

#[test]
fn separate_types_of_one_name_are_two_states() {
    let source = "impl Idle { pub fn listen(self) -> rx::Wait { rx::Wait } }
        impl rx::Wait { pub fn turn(self) -> tx::Wait { tx::Wait } }
        impl tx::Wait { pub fn stop(self) -> Idle { Idle } }
        #[test] fn runs() { Idle.listen().turn().stop(); }";
    check(
        source,
        "type = ['crate::Idle', 'rx::Wait', 'tx::Wait']\nstate = 'type'",
    );
}

#[test]
fn objects_of_one_name_are_two_states() {
    let source = "pub trait State {}
        impl State for Idle {} impl State for rx::Wait {} impl State for tx::Wait {}
        pub struct Link { state: Box<dyn State> }
        impl Link {
            pub fn listen(&mut self) { self.state = Box::new(rx::Wait) }
            pub fn turn(&mut self) { self.state = Box::new(tx::Wait) }
            pub fn stop(&mut self) { self.state = Box::new(Idle) }
        }
        #[test] fn runs() { let mut it = Link { state: Box::new(Idle) }; it.listen(); it.turn(); it.stop() }";
    check(source, "type = 'Link'\nstate = 'self.state'");
}

#[test]
fn a_state_that_no_test_reaches_lends_nothing_to_its_namesake() {
    let source = "pub trait State { fn turn(self: Box<Self>, far: bool) -> Box<dyn State>; }
        impl State for Idle { fn turn(self: Box<Self>, far: bool) -> Box<dyn State> {
            if far {
                return Box::new(tx::Wait);
            }
            Box::new(rx::Wait)
        } }
        impl State for rx::Wait { fn turn(self: Box<Self>, _: bool) -> Box<dyn State> { Box::new(Idle) } }
        impl State for tx::Wait { fn turn(self: Box<Self>, _: bool) -> Box<dyn State> { self } }
        #[test] fn runs() { Box::new(Idle).turn(false).turn(false); }";
    let project = Project::library(&format!("{TYPES}\n{source}")).file(
        "statecov.toml",
        "[[machine]]\nname = 'Link'\ntype = 'State'\nstate = 'type'",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    let lines = &report.machine("Link").state("rx::Wait")["totals"]["lines"];
    assert_eq!([&lines["covered"], &lines["total"]], [1, 1]);
    let gaps = project.statecov(&["gaps"]).exits(0);
    gaps.says("`far`").never_says("lead to rx::Wait");
}

const TYPESTATE: &str = "pub struct Link<S>(S);
    impl Link<Idle> { pub fn listen(self) -> Link<Wait> { Link(Wait) } }
    impl Link<Wait> { pub fn turn(self) -> Link<tx::Wait> { Link(tx::Wait) } }
    impl Link<tx::Wait> { pub fn stop(self) -> Link<Idle> { Link(Idle) } }
    #[test] fn runs() { Link(Idle).listen().turn().stop(); }";

#[test]
fn typestates_that_a_macro_defines_are_two_states() {
    // `Idle` is one type, though two modules give it to a macro.
    let types = "macro_rules! states { ($($name:ident),*) => { $(pub struct $name;)* } }
        macro_rules! cloned { ($name:ident) => { impl Clone for $name { fn clone(&self) -> Self { $name } } } }
        pub mod rx { states!(Wait, Idle); pub fn rest(_: &crate::Link<Idle>) {} }
        pub mod tx { states!(Wait); }
        use rx::*;
        cloned!(Idle);";
    let project = Project::library(&format!("{types}\n{TYPESTATE}"));
    check_in(project, "type = 'Link'\nstate = 'type'");
}

#[test]
fn typestates_of_another_crate_are_two_states() {
    let manifest = "[package]\nname = 'hal'\nversion = '0.1.0'\nedition = '2021'";
    let project = Project::library(&format!("use hal::{{Idle, rx::Wait, tx}};\n{TYPESTATE}"))
        .dependency("hal = { path = 'hal' }")
        .file("hal/Cargo.toml", manifest)
        .file("hal/src/lib.rs", TYPES);
    check_in(project, "type = 'Link'\nstate = 'type'");
}

#[test]
fn objects_that_a_macro_defines_are_two_states() {
    let source = "pub trait State {}
        macro_rules! state { ($name:ident $(, $event:ty)?) => { pub struct $name; impl crate::State for $name {} } }
        pub mod event { pub struct Idle; }
        state!(Idle, event::Idle); pub mod rx { state!(Wait); } pub mod tx { state!(Wait); }
        pub struct Link { state: Box<dyn State> }
        impl Link {
            pub fn listen(&mut self) { self.state = Box::new(rx::Wait) }
            pub fn turn(&mut self) { self.state = Box::new(tx::Wait) }
            pub fn stop(&mut self) { self.state = Box::new(Idle) }
        }
        #[test] fn runs() { let mut it = Link { state: Box::new(Idle) }; it.listen(); it.turn(); it.stop() }";
    check_in(
        Project::library(source),
        "type = 'Link'\nstate = 'self.state'",
    );
}

#[test]
fn an_object_of_another_trait_with_the_same_name_is_no_state() {
    let source = "pub mod server { pub trait State {} pub struct Listening; impl State for Listening {} }
        pub trait State { fn go(self: Box<Self>) -> Box<dyn State>; fn peer(&self) -> Box<dyn server::State>; }
        pub struct Idle; pub struct Open;
        impl State for Idle {
            fn go(self: Box<Self>) -> Box<dyn State> { Box::new(Open) }
            fn peer(&self) -> Box<dyn server::State> { Box::new(server::Listening) }
        }
        impl State for Open {
            fn go(self: Box<Self>) -> Box<dyn State> { self }
            fn peer(&self) -> Box<dyn server::State> { Box::new(server::Listening) }
        }
        #[test] fn runs() { Idle.peer(); Box::new(Idle).go().peer(); }";
    let project = Project::library(source).file(
        "statecov.toml",
        "[[machine]]\nname = 'Link'\ntype = 'State'\nstate = 'type'",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(report.machine("Link").transitions(), ["Idle -go-> Open x1"]);
}
