use std::collections::BTreeMap;

use statecov_tests::Project;

/// Checks that each line that ends in `// xN` ran N times, and that no other line is executable.
pub fn check_counts(project: &Project, paths: &[&str]) {
    let report = project.report();
    for path in paths {
        let source = project.read(path);
        let marked = source
            .lines()
            .zip(1..)
            .filter_map(|(text, line)| Some((line, text.rsplit_once("// x")?.1.parse().ok()?)));
        let measured = (1..=source.lines().count() as u32)
            .filter_map(|line| Some((line, report.hits(path, line)?)));
        assert_eq!(
            measured.collect::<BTreeMap<u32, u64>>(),
            marked.collect(),
            "{path}"
        );
    }
}

#[test]
fn each_line_has_the_count_that_its_comment_works_out() {
    let project = Project::copy_of("tests/fixtures/counts");
    for profile in ["--profile=test", "--release"] {
        project.statecov(&["test", "--lib", profile]).exits(0);
        check_counts(&project, &["src/lib.rs", "src/named_by_a_macro.rs"]);
    }
}

#[test]
fn data_does_not_grow_with_steps_or_threads() {
    let source = "pub struct Lamp(pub bool);
        impl Lamp { pub fn press(&mut self) { self.0 = !self.0; } }
        #[test]
        fn presses() {
            for _ in 0..std::env::var(\"ROUNDS\").unwrap().parse().unwrap() {
                std::thread::spawn(|| (0..100).fold(Lamp(false), |mut lamp, _| { lamp.press(); lamp })).join().unwrap();
            }
        }";
    let project = Project::library(source).file(
        "statecov.toml",
        "[[machine]]\ntype = \"Lamp\"\nstate = \"self.0\"\n",
    );
    let size_after = |rounds: &str| {
        let environment = project.statecov(&["show-env", "--sh"]).exits(0).stdout;
        let script = format!(
            "{environment}\nrm -f $STATECOV_DATA/*; ROUNDS={rounds} cargo test --lib >&2; cat $STATECOV_DATA/* | wc -c"
        );
        statecov_tests::Outcome::of(project.command("sh").args(["-ec", &script]))
            .exits(0)
            .stdout
    };
    assert_eq!(size_after("2"), size_after("500"));
    project.statecov(&["report"]).exits(0);
    assert_eq!(
        project.report().machine("Lamp").transitions(),
        ["false -press-> true x25000", "true -press-> false x25000"]
    );
}

#[test]
fn a_program_does_not_see_its_address_space_grow() {
    let calls: String = (0..3000).map(|_| "std::hint::black_box(0);").collect();
    let project = Project::library(&format!(
        "pub fn first() {{}}
        pub fn many() {{ {calls} }}
        #[test] fn keeps_its_size() {{
            let size = || std::fs::read_to_string(\"/proc/self/statm\").unwrap().split(' ').next().map(str::to_owned);
            first();
            let before = size();
            many();
            assert_eq!(size(), before);
        }}"
    ));
    project.statecov(&["test", "--lib"]).exits(0);
}

#[test]
fn rare_forms_of_code_have_the_counts_of_their_comments() {
    let project = Project::copy_of("tests/fixtures/corners");
    project.statecov(&["test", "--lib"]).exits(0);
    check_counts(&project, &["src/lines.rs"]);
}

#[test]
fn a_decision_of_too_many_conditions_stays_in_the_totals() {
    let conditions = Vec::from_iter((0..64).map(|at| format!("all[{at}]")));
    let source = format!(
        "pub fn every(all: [bool; 64]) -> u8 {{ if {} {{ 1 }} else {{ 0 }} }}
        #[test] fn runs() {{ assert_eq!((every([true; 64]), every([false; 64])), (1, 0)); }}",
        conditions.join(" && ")
    );
    let project = Project::library(&source);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("more than 63 conditions");
    let report = project.report();
    assert_eq!(
        (report.total("conditions"), report.total("statements")),
        ((0, 64), (3, 3))
    );
}
