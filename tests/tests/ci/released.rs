//! The files that statecov 0.1.0 wrote and read still open whole.

use serde_json::Value;
use statecov_tests::{Project, Report};

fn released() -> Project {
    Project::copy_of("tests/fixtures/released")
}

fn released_report(project: &Project) -> Report {
    let mut report: Value = serde_json::from_str(&project.read("statecov.json")).unwrap();
    // It lacked one of the four ways in `Inside`: the loop's two, the guard's false, and the arm of `Stop`.
    let machines = report["machines"].as_array_mut().unwrap();
    let frames = machines
        .iter_mut()
        .find(|it| it["name"] == "frames")
        .unwrap();
    frames["states"][1]["totals"]["branches"]["total"] = 4.into();
    // It had one goal for the aspect's arrow `Moving -> Open`, which has two triggers. The run took it on both.
    let lift = report["machines"]
        .as_array()
        .unwrap()
        .iter()
        .position(|it| it["name"] == "Lift");
    let lift = format!("/machines/{}", lift.unwrap());
    for total in [
        "/totals/aspects".to_owned(),
        format!("{lift}/totals/aspects"),
        format!("{lift}/aspects/0"),
        format!("{lift}/aspects/0/woven_into/Moving"),
        format!("{lift}/fault_classes/hazard"),
    ] {
        for field in ["covered", "total"] {
            let count = &mut report.pointer_mut(&total).unwrap()[field];
            *count = (count.as_u64().unwrap() + 1).into();
        }
    }
    Report(report)
}

/// Today's report, without the fields that the release did not have.
fn report(project: &Project) -> Report {
    let mut report = project.report();
    report.0["totals"]
        .as_object_mut()
        .unwrap()
        .remove("invariants");
    for machine in report.0["machines"].as_array_mut().unwrap() {
        machine.as_object_mut().unwrap().remove("gaps");
        machine.as_object_mut().unwrap().remove("invariants");
        machine["totals"]
            .as_object_mut()
            .unwrap()
            .remove("invariants");
        for state in machine["states"].as_array_mut().unwrap() {
            state.as_object_mut().unwrap().remove("ways");
        }
    }
    report
}

#[test]
fn its_saved_run_gives_the_report_that_it_made() {
    let project = released();
    project
        .statecov(&["report", "--merge", "released.run", "--save", "again.run"])
        .exits(3);
    assert_eq!(report(&project), released_report(&project));
    // Sampled stacks are in no JSON.
    assert!(
        project
            .read("target/statecov/html/flame-Lift.svg")
            .contains("Lift::call")
    );

    assert!(
        std::fs::read(project.path("again.run"))
            .unwrap()
            .starts_with(b"statecov run format ")
    );
    project
        .statecov(&["report", "--merge", "again.run"])
        .exits(3);
    assert_eq!(report(&project), released_report(&project));
}

#[test]
fn its_report_serves_as_a_baseline() {
    let project = released();
    let mut arguments = vec!["test", "--baseline", "statecov.json"];
    project
        .statecov(&arguments)
        .exits(3)
        .never_says("lost against")
        .never_says("gate of");
    arguments.extend(["--", "--skip", "smoke"]);
    project
        .statecov(&arguments)
        .says("the state `Halted` of machine `Lift`")
        .says("src/lib.rs:65: the line");

    let mut baseline: Value = serde_json::from_str(&project.read("statecov.json")).unwrap();
    baseline["requirements"][0]["status"] = "full".into();
    project.write("statecov.json", baseline.to_string());
    arguments.insert(1, "--baseline-metrics=requirements,guard-relational");
    arguments.extend(["--skip", "ride", "--skip", "moves"]);
    project
        .statecov(&arguments)
        .says("the requirement `L-1`")
        .says("`load < 8` at true in the guard of `Open -> Open");
}

#[test]
fn its_keys_that_no_report_reads_still_work() {
    let project = released();
    project
        .statecov(&["spec", "test"])
        .exits(0)
        .says("1 passed");
    project.statecov(&["scenario"]).says("1 passed, 0 failed");
}

#[test]
fn a_run_of_a_later_format_is_refused() {
    let project = released().file("later.run", "statecov run format 999\nanything");
    project
        .statecov(&["report", "--merge", "later.run"])
        .exits(2)
        .says("later.run was saved by a later version of statecov")
        .says("format 999")
        .says("update statecov");
}
