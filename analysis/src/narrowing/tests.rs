//! A line that ends in `// A B` must be able to run in exactly those states.

use super::*;
use crate::deed::Deed;
use crate::position::Position;

/// Files are parted by lines such as `--- src/other.rs`. The steps are the first file's methods of `M`
/// and `Door`, or else its `run`.
fn check(state: &str, values: &[&str], source: &str) {
    let mut files = Vec::new();
    for part in format!("src/lib.rs\n{source}").split("--- ") {
        let (path, text) = part.split_once('\n').unwrap();
        files.push((path.to_owned(), text.to_owned()));
    }
    let mut steps = Vec::new();
    for item in &syn::parse_file(&files[0].1).unwrap().items {
        for function in crate::function::functions(item) {
            let owner = function.owner_name().unwrap_or(function.name());
            let has_self = function.signature.receiver().is_some();
            if owner == "run" || (has_self && ["M", "Door"].contains(&&*owner)) {
                steps.push(Step {
                    file: 0,
                    start: function.start().start().into(),
                    state: state.to_owned(),
                });
            }
        }
    }
    let domain = Domain {
        values: values.iter().map(|value| value.to_string()).collect(),
        at_rest: (0..values.len()).collect(),
        placeholders: vec!["Gone".to_owned(), "None".to_owned()],
        steps,
        ..Domain::default()
    };
    let workspace = Workspace::new(files.iter().map(|(path, text)| (&**path, &**text)), &[]);
    let survey = Narrower::new(&workspace, domain).survey(&Stops::new());
    let mut checked = 0;
    for (file, (_, source)) in files.iter().enumerate() {
        for (text, line) in source.lines().zip(1..) {
            let Some((_, expected)) = text.split_once("//") else {
                continue;
            };
            let edge = |line| Edge {
                file,
                position: Position { line, column: 0 },
                deed: Deed::Runs,
            };
            let mut on_line = survey.passed.range(edge(line)..edge(line + 1));
            let states = on_line.next().into_iter().flat_map(|(_, live)| live.iter());
            let found: Vec<&str> = states
                .filter_map(|(at, _)| values.get(at).copied())
                .collect();
            assert_eq!(found.join(" "), expected.trim(), "line {line}: {text}");
            checked += 1;
        }
    }
    assert!(checked > 0);
}

fn check_body(body: &str) {
    let source = format!(
        "enum S {{ A, B, C, Gone }} struct M {{ state: S }} impl M {{ pub fn step(&mut self, n: u8) {{{body}\n}} }}"
    );
    check("self.state", &["A", "B", "C"], &source);
}

#[test]
fn arms_take_what_earlier_arms_leave() {
    check_body(
        "match (self.state, n) {
            (S::A, 0) => x(),              // A
            (S::A | S::B, _) if n > 3 => { // A B
                x()                        // A B
            }
            (S::B, _) => x(),              // B
            (s @ A, ..) => x(),            // A
            _ => x(),                      // C
        }
        x();                               // A B C",
    );
}

#[test]
fn conditions_narrow_both_ways_and_past_early_returns() {
    check_body(
        "if self.state == S::A && n > 0 {
            x();                           // A
        } else if !matches!(self.state, S::B) {
            x();                           // A C
        } else {
            x();                           // B
        }
        if S::C != self.state
            && ready()                     // A B
        { x(); }
        if let S::A = &self.state { return; }
        x();                               // B C
        let S::B = self.state else {
            panic!();                      // C
        };
        x();                               // B",
    );
}

#[test]
fn code_that_runs_later_than_it_stands_is_in_the_state_of_that_time() {
    check_body(
        "self.state = S::A;
        let later = async {
            x()                            // B
        };
        self.state = S::B;
        later.await;
        let _leaving = Defer(|| {
            x()                            // C
        });
        self.state = S::C;",
    );
    check_body(
        "self.state = S::A;
        let _ = catch_unwind(AssertUnwindSafe(|| { self.state = S::B; x(); self.state = S::A; }));
        x();                               // A B",
    );
}

#[test]
fn a_write_that_no_call_spells_out_is_followed() {
    check_body(
        "self.state = S::A;
        let mut copy = self.state;
        let ref mut it = copy;
        *it = S::B;
        if copy == S::B {
            x();                           // A
        }
        self[0] = S::B;
        x();                               // A B C",
    );
    let source = "enum S { A, B } struct M { state: S }
        impl Iterator for M { fn next(&mut self) -> Option<u8> { self.state = S::A; y() } }
        impl M { pub fn step(&mut self) {
            self.state = S::B;
            for _ in &mut *self {}
            x();                           // A
        } }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn a_write_changes_what_is_live() {
    check_body(
        "let old = self.state;
        if old == S::A {
            self.state = S::B;             // A
            x();                           // B
            if old == S::A {
                x();                       // B
            }
            return;
        }
        if old == S::B {
            self.state = table(n);         // B
            x();                           // A B C
        }
        self.state = if n > 0 { S::A } else { S::C };
        x();                               // A C
        advance(&mut self.state);
        x();                               // A B C",
    );
}

#[test]
fn a_placeholder_is_no_write_but_a_real_state_is() {
    check_body(
        "match mem::replace(&mut self.state, S::Gone) {
            S::A => x(),                   // A
            _ => x(),                      // B C
        }
        match mem::replace(&mut self.state, S::C) {
            S::A => x(),                   // C
            _ => x(),                      // C
        }",
    );
}

#[test]
fn a_variable_that_hides_a_copy_is_not_the_state() {
    check_body(
        "let s = self.state;
        for s in others {
            if s == S::A {
                x();                       // A B C
            }
        }
        let leave = || { if s == S::A { return; } };
        x();                               // A B C
        if other.state == S::A {
            x();                           // A B C
        }",
    );
}

#[test]
fn a_loop_carries_its_writes_round() {
    let source = "fn run() {
        let mut link = A;                  //
        loop {
            x();                           // A B
            match link {
                A => { link = B; continue; }
                B if done() => { link = C; break; }
                _ => x(),                  // B
            }
        }
        x();                               // C
    }";
    check("link", &["A", "B", "C", "D"], source);
}

#[test]
fn getters_setters_and_callees_are_followed() {
    let source = "struct M { state: Cell<S> }
    impl M {
        fn state(&self) -> S { self.state.get() }
        fn is_open(&self) -> bool { match self.state() { S::A => false, _ => true } }
        fn enter(&self, next: S) { self.state.set(next); }
        pub fn step(&self) {
            if !self.is_open() {
                self.open();               // A
                return helper(self);           // B
            }
            self.shared();                 // B C
        }
        fn open(&self) {
            self.enter(S::B);              // A
        }
        pub fn shared(&self) {
            x();                           // A B C
        }
    }
    fn helper(m: &M) {
        deeper(m.state());                 // B
        unrelated();
    }
    fn deeper<T>(state: T) {
        x();                               // B
    }
    fn unrelated() {
        x();                               //
    }";
    check("self.state.get()", &["A", "B", "C"], source);
}

#[test]
fn a_struct_for_each_state() {
    let source = "enum S { A(Idle), B(busy::Busy) }
    struct Idle;
    struct M { state: S }
    impl M { pub fn step(&mut self) {
        self.state = self.state.on();
        x();                               // B
    } }
    impl S { fn on(self) -> S { match self {
        S::A(it) => it.on(),               // A
        S::B(it) => it.on(),               // B
    } } }
    impl Idle { fn on(self) -> S {
        busy::Busy::new().into()           // A
    } }
    --- src/busy.rs
    pub struct Busy(u8);
    impl Busy {
        pub fn new() -> Self { Self(0) }
        pub fn on(self) -> S {
            self.into()                    // B
        }
    }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn the_state_pattern() {
    let source = "trait S { fn on(self: Box<Self>) -> Box<dyn S> {
        Box::new(C)                        // B C
    } }
    struct A; struct B; struct C;
    impl S for A { fn on(self: Box<Self>) -> Box<dyn S> {
        Box::new(B)                        // A
    } }
    impl S for B {} impl S for C {}
    struct M { state: Option<Box<dyn S>> }
    impl M { pub fn step(&mut self) {
        if let Some(state) = self.state.take() {
            self.state = Some(state.on());
            x();                           // B C
        } else {
            x();                           //
        }
    } }";
    check("self.state", &["A", "B", "C"], source);
}

#[test]
fn inner_structs_early_returns_and_constants_from_other_files() {
    let source = "use crate::inner::{Inner, OPEN};
    struct M { inner: Inner }
    impl M {
        pub fn send(&mut self) -> Result<(), E> {
            self.ensure(OPEN)?;
            self.inner.set(inner::SHUT);   // 1
            self.note(self.inner.get());   // 2
        }
        fn ensure(&self, wanted: u8) -> Result<(), E> {
            if self.inner.get() != wanted {
                return Err(E);             // 0 2
            }
            Ok(())                         // 1
        }
        fn note(&self, level: u8) {
            if level < 2 {
                x();                       //
            }
        }
    }
    --- src/inner.rs
    pub const OPEN: u8 = 1;
    pub const SHUT: u8 = OPEN + 1;
    pub struct Inner { level: u8 }
    impl Inner {
        pub fn get(&self) -> u8 { self.level }
        pub fn set(&mut self, level: u8) {
            self.level = level;            // 1
        }
    }";
    check("self.inner.get()", &["0", "1", "2"], source);
}

#[test]
fn nothing_is_left_after_an_arm_for_each_event() {
    let source = "enum E { Go, Stop } enum S { A, B } struct M { state: S }
    impl M { pub fn step(&mut self, event: E) {
        match (self.state, event) {
            (S::A, E::Go) => x(),          // A
            (S::A, E::Stop) => x(),        // A
            _ => x(),                      // B
        }
        match event {
            E::Go if self.state == S::A => x(),
            E::Go => x(),                  // B
            E::Stop => x(),                // A B
        }
    } }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn a_copy_keeps_its_meaning_after_a_write() {
    check_body(
        "let old = self.state;
        let mut next = old;
        if old == S::A && n > 0 { next = S::B; }
        self.state = next;
        if old != self.state {
            x();                           // B
        }
        if old == S::C {
            x();                           // C
        }",
    );
}

#[test]
fn a_variable_that_changes_is_not_taken_for_its_first_value() {
    for change in [
        "done = true",
        "fill(&mut done)",
        "each(|| done = true)",
        "done |= f()",
        "match done { ref mut it => *it = true }",
        "odd!(set done)",
    ] {
        check_body(&format!(
            "let mut done = false;
            while more() {{
                if done {{
                    x();                   // A B C
                }}
                {change};
            }}"
        ));
    }
}

#[test]
fn a_closure_runs_where_it_is_called() {
    let source = "struct M { state: S }
    impl M {
        pub fn send(&mut self) {
            self.if_open(|| {
                x()                        // B
            });
            thread::spawn(|| {
                x()                        //
            });
        }
        fn if_open(&self, run: impl Fn()) { if self.state == S::B { run() } }
    }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn a_table_is_read() {
    let source = "const NEXT: [[usize; 2]; 3] = [[1, 0], [1, 0], [2, 2]];
    impl M { pub fn step(&mut self, event: E) {
        if self.row == 2 { return; }
        self.row = NEXT[self.row][event as usize];
        x();                               // 0 1
    } }";
    check("self.row", &["0", "1", "2"], source);
}

#[test]
fn a_guard_keeps_showing_the_state() {
    let source = "impl M { pub fn step(&self) {
        let mut state = self.state.lock().unwrap();
        *state = S::B;
        x();                               // B
    } }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn nested_enums_and_payloads() {
    let source = "impl M { pub fn step(&self) { match &self.state {
        Open(Peer::Idle) => x(),           // Open.Idle
        Open(_) => x(),                    // Open.Busy
        Failed(0) => x(),                  // Failed
        _ => x(),                          // Failed Closed
    } } }";
    check(
        "self.state",
        &["Open.Idle", "Open.Busy", "Failed", "Closed"],
        source,
    );
}

#[test]
fn tuples_numbers_and_constants() {
    let source = "const TWO: u8 = 2;
    impl M { pub fn step(&mut self) {
        match self.level {
            TWO => x(),                    // (2, true)
            ..2 => x(),                    // (0, false) (1, false) (1, true)
            _ => x(),                      //
        }
        if !self.busy && self.level == 1 {
            self.busy = true;              // (1, false)
            x();                           // (1, true)
        }
    } }";
    check(
        "(self.level, self.busy)",
        &["(0, false)", "(1, false)", "(1, true)", "(2, true)"],
        source,
    );
}

#[test]
fn a_typestate_method_runs_in_its_own_state() {
    let source = "impl<T> Door<T, Open> { pub fn close(self) {
        x();                               // Open
    } }
    impl<T, S> Door<T, S> { pub fn name(&self) {
        x();                               // Open Shut
    } }";
    check("type", &["Open", "Shut"], source);
}

#[test]
fn a_name_that_other_code_has_for_something_else_widens_nothing() {
    let source = "enum S { A, B } pub struct M { state: S }
    pub struct Log { all: Vec<u8> }
    impl Log { pub fn add(&mut self, to: &mut String) { let mut own = Vec::new(); own.push(1); self.all.push(1); to.push('a') } }
    pub fn other() -> u8 { macro_rules! take { ($n:expr) => { $n } } take!(1) }
    pub fn outside(m: &mut M) { let v = vec![1]; let v = m; v.pop() }
    impl M {
        pub fn step(&mut self) {
            macro_rules! take { (now) => { if x() { self.state = S::B; return } } }
            if let S::A = self.state {
                take!(now);
                self.push();               // A
                self.pop();
            }
        }
        fn push(&mut self) {
            x();                           // A
        }
        fn pop(&mut self) {
            x();                           // A B
        }
    }";
    check("self.state", &["A", "B"], source);
}

#[test]
fn a_state_that_is_worked_out_is_not_yet_stored() {
    let source = "#[derive(Clone, Copy)] enum M { A, B }
        impl M {
            pub fn next(self) -> Option<M> { match self { M::A => Some(M::B), M::B => None } }
            pub fn advance(&mut self) {
                let Some(next) = self.next() else { return };
                *self = next; // A
                done(); // B
            }
        }";
    check("self", &["A", "B"], source);
}
