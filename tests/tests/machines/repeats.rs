//! A step that has been taken before goes a short way in the runtime, which must record what the general way does.

use std::collections::BTreeMap;

use statecov_tests::Project;

const SOURCE: &str = r#"
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum S { A, B, C }
pub struct M { state: S, pub log: Vec<String> }
impl M {
    pub fn go(&mut self, to: S) { self.set("go", to) }
    pub fn hop(&mut self, over: S, to: S) {
        self.set("hop", over);
        if to == S::C {
            self.by_way_of(to);
        }
    }
    pub fn is_first(&self) -> bool { self.state == S::A }
    fn by_way_of(&mut self, to: S) { self.set("hop", to) }
    fn set(&mut self, event: &str, to: S) {
        if self.state != to {
            self.log.push(format!("{:?} -{event}-> {to:?}", self.state));
        }
        self.state = to;
    }
}
#[test]
fn wanders() {
    let mut seed = 7_u32;
    let mut below = |end: u32| { seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223); ((seed >> 16) % end) as usize };
    let (mut all, states) = ([S::A, S::B].map(|state| M { state, log: Vec::new() }), [S::A, S::B, S::C]);
    for _ in 0..2000 {
        let it = &mut all[below(2)];
        match below(4) {
            0 => it.go(states[below(3)]),
            1 => it.hop(states[below(3)], states[below(3)]),
            2 => _ = it.is_first(),
            _ => it.state = states[below(3)],
        }
    }
    std::fs::write("log", all.map(|it| it.log).concat().join("\n")).unwrap();
}
"#;

#[test]
fn repeated_steps_equal_the_log_and_the_general_way() {
    let project = Project::library(SOURCE).file(
        "statecov.toml",
        "[[machine]]\ntype = 'M'\nstate = 'self.state'\n",
    );
    // Steps that keep their visits apart take no short way.
    let [short, general] = [&["test"][..], &["test", "--visits=1"]].map(|command| {
        project.statecov(command).exits(0);
        project.report()
    });
    let (short, general) = (short.machine("M"), general.machine("M"));

    let mut counts = BTreeMap::new();
    for arrow in project.read("log").lines() {
        *counts.entry(arrow.to_owned()).or_insert(0) += 1;
    }
    let logged = counts
        .iter()
        .map(|(arrow, count)| format!("{arrow} x{count}"));
    assert_eq!(short.transitions(), Vec::from_iter(logged));
    for key in ["transitions", "stays"] {
        assert_eq!(short.0[key], general.0[key], "{key}");
    }
    for state in ["A", "B", "C"] {
        for key in ["lines", "ways", "totals"] {
            assert_eq!(
                short.state(state)[key],
                general.state(state)[key],
                "{state}"
            );
        }
    }
}
