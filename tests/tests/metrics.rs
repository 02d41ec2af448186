//! The metrics, from one run of tests/fixtures/metrics. Every expected value is worked out from its source.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};
use statecov_tests::{Project, Report, repository};

struct Reports {
    whole: Report,
    unique_cause: Report,
    /// One for each of [`DOOR`].
    door: Vec<Report>,
}

const DOOR: [&str; 3] = ["Open", "Shut", "Locked"];

static REPORTS: LazyLock<Reports> = LazyLock::new(|| {
    let project = Project::copy_of("tests/fixtures/metrics");
    project.statecov(&["test", "--lib"]).exits(0);
    let with = |flag, value| {
        Report(
            project
                .statecov(&["report", "--json", flag, value])
                .exits(0)
                .json(),
        )
    };
    Reports {
        whole: project.report(),
        unique_cause: with("--mcdc", "unique-cause"),
        door: DOOR.map(|state| with("--state", state)).into(),
    }
});

/// The comments of a fixture's file that start with `prefix`, without it, by line.
fn marks(path: &str, prefix: &str) -> Vec<(u32, String)> {
    let source =
        fs::read_to_string(repository().join("tests/fixtures/metrics").join(path)).unwrap();
    let marked = |(line, text): (u32, &str)| {
        Some((
            line,
            text.split_once("// ")?.1.strip_prefix(prefix)?.to_owned(),
        ))
    };
    let marks: Vec<_> = (1..).zip(source.lines()).filter_map(marked).collect();
    assert!(!marks.is_empty(), "{path} has no `// {prefix}`");
    marks
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn on_line<'r>(report: &'r Report, path: &str, list: &str, line: u32) -> &'r Value {
    let found = items(&report.file(path)[list])
        .iter()
        .find(|item| item["line"] == line);
    found.unwrap_or_else(|| panic!("no {list} on line {line} of {path}"))
}

fn decision<'r>(report: &'r Report, mark: &str) -> &'r Value {
    on_line(
        report,
        "src/decisions.rs",
        "decisions",
        marks("src/decisions.rs", mark)[0].0,
    )
}

fn of_conditions(decision: &Value, key: &str) -> Value {
    items(&decision["conditions"])
        .iter()
        .map(|condition| condition[key].clone())
        .collect()
}

fn total(owner: &Value, metric: &str) -> [u64; 2] {
    ["covered", "total"].map(|key| owner["totals"][metric][key].as_u64().unwrap())
}

#[test]
fn each_comparison_has_the_goals_of_its_type_and_literal() {
    for (line, expected) in marks("src/comparisons.rs", "met:") {
        let relation = on_line(&REPORTS.whole, "src/comparisons.rs", "relations", line);
        let [met, missing] = ["met", "missing"].map(|key| {
            items(&relation[key])
                .iter()
                .flat_map(|goal| [" ", goal.as_str().unwrap()])
                .collect::<String>()
        });
        assert_eq!(
            format!("{met}; missing:{missing}"),
            expected,
            "{}",
            relation["text"]
        );
    }
}

#[test]
fn a_condition_that_is_not_shown_names_the_vectors_that_would_show_it() {
    let nested = decision(&REPORTS.whole, "nested");
    assert_eq!(nested["covered"], true);
    assert_eq!(of_conditions(nested, "mcdc"), json!([true, false, false]));
    let missing = |at: usize| -> Value {
        items(&nested["conditions"][at]["missing"])
            .iter()
            .map(|vector| vector["values"].clone())
            .collect()
    };
    assert_eq!(missing(1), json!([[true, false, false]]));
    assert_eq!(
        missing(2),
        json!([[true, false, false], [true, false, true]])
    );
}

#[test]
fn masking_accepts_a_pair_that_unique_cause_refuses() {
    assert_eq!(
        of_conditions(decision(&REPORTS.whole, "masked"), "mcdc"),
        json!([false, false, false, true])
    );
    assert_eq!(
        of_conditions(decision(&REPORTS.unique_cause, "masked"), "mcdc"),
        json!([false, false, false, false])
    );
}

#[test]
fn vectors_too_large_for_a_counter_of_their_own_are_kept() {
    let shown = of_conditions(decision(&REPORTS.whole, "wide"), "mcdc");
    assert_eq!(
        shown,
        json!([false, false, false, false, false, false, true])
    );
}

#[test]
fn constants_and_unreachable_code_have_no_goals() {
    let (report, path) = (&REPORTS.whole, "src/decisions.rs");
    let configured = of_conditions(decision(report, "configured"), "mcdc");
    assert_eq!(
        items(&configured)
            .iter()
            .filter(|it| !it.is_null())
            .collect::<Vec<_>>(),
        [true]
    );
    let line = marks(path, "impossible")[0].0;
    assert_eq!(report.hits(path, marks(path, "never")[0].0), None);
    assert_eq!(total(report.file(path), "branches"), [1, 1]);
    assert_eq!(decision(report, "impossible")["covered"], Value::Null);
    let relation = on_line(report, path, "relations", line);
    assert_eq!(
        [&relation["met"], &relation["missing"]],
        [&json!(["false", "0"]), &json!(["-1"])]
    );
}

#[test]
fn a_decision_has_full_mcdc_overall_but_not_in_one_state() {
    let line = marks("src/door.rs", "in ")[1].0;
    let shown = |report| of_conditions(on_line(report, "src/door.rs", "decisions", line), "mcdc");
    assert_eq!(shown(&REPORTS.whole), json!([true, true]));
    assert_eq!(shown(&REPORTS.door[0]), json!([true, true]));
    assert_eq!(shown(&REPORTS.door[1]), json!([false, false]));
}

#[test]
fn a_state_counts_the_lines_that_could_run_in_it() {
    for (state, report) in DOOR.iter().zip(&REPORTS.door) {
        let marked = marks("src/door.rs", "in ")
            .into_iter()
            .filter(|(_, states)| states.contains(state));
        let expected: Vec<u32> = marked.map(|(line, _)| line).collect();
        let counted: Vec<u32> = (1..100)
            .filter(|&line| report.hits("src/door.rs", line).is_some())
            .collect();
        assert_eq!(counted, expected, "{state}");
    }
    let door = REPORTS.whole.machine("door");
    // `creak` is other code, which is listed and in no total.
    assert_eq!(
        DOOR.map(|state| total(door.state(state), "lines")),
        [[8, 10], [8, 9], [0, 7]]
    );
    assert_eq!(door.total("states"), (2, 3));
}

#[test]
fn a_test_of_the_state_has_one_value_within_a_state() {
    // Each state has `force > 2` and `key`. Shut adds the guard, and Locked adds `!key`.
    let door = REPORTS.whole.machine("door");
    assert_eq!(
        DOOR.map(|state| total(door.state(state), "mcdc")),
        [[2, 2], [0, 3], [0, 3]]
    );
    // `force > 2` has five goals, and `==` on the state only the outcome that it has there.
    assert_eq!(
        DOOR.map(|state| total(door.state(state), "relational")),
        [[3, 6], [3, 6], [0, 6]]
    );
}

#[test]
fn a_states_totals_are_the_sum_of_its_files() {
    let metrics = [
        "lines",
        "statements",
        "functions",
        "branches",
        "decisions",
        "conditions",
        "mcdc",
        "relational",
    ];
    for (state, report) in DOOR.iter().zip(&REPORTS.door) {
        for metric in metrics {
            let own = total(REPORTS.whole.machine("door").state(state), metric);
            assert_eq!(
                own,
                total(report.file("src/door.rs"), metric),
                "{metric} of {state}"
            );
        }
    }
}

#[test]
fn what_lies_inside_a_leaf_of_the_spec_is_payload() {
    let job = REPORTS.whole.machine("job");
    assert_eq!(
        job.transitions(),
        ["Failed -retry-> Running x1", "Running -fail-> Failed x1"]
    );
    assert_eq!(
        job.0["stays"],
        json!([{ "state": "Failed", "event": "fail", "count": 1 }])
    );
    assert_eq!(
        [job.total("states"), job.total("transitions")],
        [(2, 2), (2, 2)]
    );
}

#[test]
fn a_table_of_names_names_and_lists_the_states() {
    let fan = REPORTS.whole.machine("fan");
    assert_eq!(fan.transitions(), ["Off -faster-> Slow x1"]);
    assert_eq!(fan.total("states"), (2, 3));
}

#[test]
fn exclusions_leave_the_totals_and_are_listed() {
    let (report, path) = (&REPORTS.whole, "src/excluded.rs");
    let file = report.file(path);
    assert_eq!(
        ["lines", "branches", "mcdc"].map(|metric| total(file, metric)),
        [[5, 5], [1, 1], [2, 2]]
    );
    let relation = items(&file["relations"])
        .iter()
        .find(|it| it["text"] == "len < 8")
        .unwrap();
    assert_eq!(
        [&relation["met"], &relation["missing"]],
        [&json!(["true", "false", "0"]), &json!([])]
    );
    let listed = items(&report.0["exclusions"])
        .iter()
        .map(|it| json!([it["line"], it["what"], it["reason"]]));
    let expected = json!([
        [1, "2 lines", "only for debugging"],
        [7, "1 line", "needs faulty hardware"],
        [10, "condition `n > 3`", "follows from the first"],
        [11, "goal -1, +1 of `len < 8`", "lengths are even"],
        [16, "1 line", "once hard to reach"],
        [22, "1 line", "LCOV_EXCL_START"],
        [6, "1 line of src/off.rs", "coverage(off)"],
    ]);
    assert_eq!(listed.collect::<Value>(), expected);
    assert_eq!(report.hits("src/off.rs", 1), None);
}

#[test]
fn an_exclusion_that_no_longer_applies_is_a_warning() {
    let warned = items(&REPORTS.whole.0["warnings"])
        .iter()
        .map(|it| json!([it["location"]["line"], it["message"]]));
    let expected = json!([
        [
            16,
            "this exclusion is no longer needed: the tests cover 1 line"
        ],
        [
            19,
            "this exclusion does not apply: line 20 has no condition `gone`"
        ],
    ]);
    assert_eq!(warned.collect::<Value>(), expected);
}

#[test]
fn fewer_metrics_change_no_figure_of_the_others_and_pass_no_gate_on_those_left_out() {
    let project = Project::copy_of("tests/fixtures/metrics");
    project.write("whole.json", REPORTS.whole.0.to_string());
    let of_files = |report: &Report, field: &str| -> Vec<Value> {
        let files = report.0["files"].as_array().unwrap().iter();
        files.map(|it| it[field].clone()).collect()
    };
    for (set, kept, left_out) in [
        ("lines", &["lines", "statements"][..], "branches"),
        (
            "branches",
            &["lines", "branches", "decisions"],
            "relational",
        ),
    ] {
        let gate = format!("--fail-under-{left_out}=0");
        project
            .statecov(&["test", "--lib", "--metrics", set, &gate])
            .exits(1)
            .says(&format!("{left_out}: not measured"));
        let report = project.report();
        assert_eq!(report.total(left_out), (0, 0));
        for field in kept {
            assert_eq!(of_files(&report, field), of_files(&REPORTS.whole, field));
        }
        project
            .statecov(&["report", "--baseline", "whole.json"])
            .exits(2)
            .says("which this run did not record");
        project.write("own.json", report.0.to_string());
        project
            .statecov(&[
                "report",
                "--baseline=own.json",
                "--baseline-metrics",
                left_out,
            ])
            .exits(2);
        let cobertura = project.statecov(&["report", "--cobertura"]).exits(0);
        if set == "lines" {
            cobertura.never_says("branch-rate=\"1");
        }
    }
    project
        .statecov(&["test", "--lib", "--no-clean"])
        .exits(2)
        .says("has other probes");
}

#[test]
fn a_let_that_cannot_fail_is_no_condition() {
    let project = Project::library(
        "struct Pair { a: u8, b: u8 }
        pub fn f(given: Option<u8>) -> bool {
            if let Some(x) = given && let (y, _) = (x + 1, 0) && let Pair { a, b } = (Pair { a: y, b: 3 }) && a > b {
                return true;
            }
            false
        }
        #[test] fn runs() { f(None); f(Some(1)); f(Some(9)); }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let totals = ["conditions", "mcdc"].map(|it| project.report().total(it));
    assert_eq!(totals, [(2, 2), (2, 2)]);
}

#[test]
fn a_variant_with_the_name_of_a_struct_can_fail_to_match() {
    let project = Project::library(
        "pub mod other { pub struct Text(pub u8); }
        pub enum Token { Text(u8), End }
        use Token::*;
        pub fn f(token: Token) { if let Text(_) = token {} }
        #[test] fn runs() { f(Text(1)) }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("branches"), (1, 2));
}

#[test]
fn a_variable_in_capitals_is_no_constant() {
    let project = Project::library(
        "#![allow(non_snake_case)]
        pub fn tall(M: i32, N: i32) -> bool { M > N }
        pub fn wide<const N: i32>() -> bool { N > 2 }
        #[test] fn runs() { tall(9, 1); wide::<1>(); }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("relational"), (1, 5));
}
