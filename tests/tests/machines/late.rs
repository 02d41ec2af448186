//! A step that is right does not hide a later one like it that is wrong.

use statecov_tests::Project;

const OVEN: &str = "#[derive(Clone, Copy)] pub enum S { Off, Warm, Bake, Cooling }
    pub struct Oven { state: S }
    impl Oven {
        pub fn new() -> Self { Oven { state: S::Off } }
        pub fn start(&mut self, to: S) { *self = Oven { state: to } }
        pub fn bake(&mut self) { self.state = S::Bake }
        pub fn stop(&mut self) { self.state = S::Cooling; *self = Oven::new() }
    }";
const DIAGRAM: &str = "@startuml\n[*] --> Off\nstate On {\n[*] --> Warm\nWarm --> Bake : bake\n}
    On --> Cooling : stop\nCooling --> Off : stop\nOff --> On[H] : start\n";

fn oven(test: &str, more_arrows: &str) -> Project {
    let machine = "[[machine]]\ntype = 'Oven'\nstate = 'self.state'\nspec = 'oven.puml'\n";
    Project::library(&format!("{OVEN}\n#[test] fn runs() {{ {test} }}"))
        .file("statecov.toml", machine)
        .file("oven.puml", format!("{DIAGRAM}{more_arrows}@enduml\n"))
}

#[test]
fn each_wrong_resumption_counts_after_right_ones() {
    let test = "let mut it = Oven::new();
        for _ in 0..3 { it.start(S::Warm); it.stop() }
        it.start(S::Warm);
        for _ in 0..5 { it.bake(); it.stop(); it.start(S::Warm) }";
    let project = oven(test, "");
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("history resumes `Bake`");
    assert_eq!(
        project.report().machine("Oven").violations(),
        ["Off -start-> Warm x5"]
    );
}

#[test]
fn a_new_instance_does_not_resume_what_a_dropped_one_left() {
    let test =
        "for _ in 0..3 { let mut it = Oven::new(); it.start(S::Warm); it.bake(); it.stop() }";
    oven(test, "").statecov(&["test", "--lib"]).exits(0);
}

#[test]
fn a_step_that_only_another_arrow_allows_does_not_cover_history() {
    let test = "let mut it = Oven { state: S::Warm }; it.bake(); it.stop(); it.start(S::Warm);";
    let project = oven(test, "Off --> On : the cook starts over\n");
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(
        project.report().machine("Oven").total("transitions"),
        (4, 5)
    );
}

#[test]
fn a_state_in_several_variables_is_judged_passage_by_passage() {
    let source = "pub struct Gear { a: u8, b: u8, c: u8 }
        impl Gear { pub fn go(&mut self, [a, b, c]: [u8; 3]) { self.a = a; self.b = b; self.c = c } }
        fn after_a_round() -> Gear {
            let mut it = Gear { a: 0, b: 0, c: 0 };
            [[1, 1, 1], [2, 0, 0], [1, 1, 2], [0, 0, 0]].into_iter().for_each(|to| it.go(to));
            it
        }
        #[test] fn right() { after_a_round(); }
        #[test] fn jumps() { after_a_round().go([1, 1, 2]) }
        #[test] fn sticks() { after_a_round().go([1, 1, 0]) }";
    let machine =
        "[[machine]]\ntype = 'Gear'\nstate = '(self.a, self.b, self.c)'\nspec = 'gear.mmd'
        aliases = { P = '(0, 0, 0)', Q = '(1, 1, 1)', R = '(2, 0, 0)', T = '(1, 1, 2)' }";
    let project = Project::library(source)
        .file("statecov.toml", machine)
        .file(
            "gear.mmd",
            "stateDiagram-v2\n[*] --> P\nP --> Q\nQ --> R\nR --> T\nT --> P\n",
        );
    project.statecov(&["test", "--lib", "right"]).exits(0);
    assert_eq!(
        project.report().machine("Gear").total("transitions"),
        (4, 4)
    );
    for (test, last) in [
        ("jumps", "(1, 1, 0) -go-> (1, 1, 2) x1"),
        ("sticks", "(1, 0, 0) -go-> (1, 1, 0) x1"),
    ] {
        project.statecov(&["test", "--lib", test]).exits(3);
        let violations = project.report().machine("Gear").violations();
        assert!(violations.contains(&last.to_owned()), "{violations:?}");
    }
}
