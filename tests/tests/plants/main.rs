//! `cargo statecov simulate`. The expected figures come from a fixed-step Runge-Kutta solver, from closed forms and from FMPy.

mod equations;
mod fmu;
mod missions;
mod recordings;

use serde_json::Value;
use statecov_tests::Project;

/// A mission of the first machine in the last report.
fn mission(project: &Project, name: &str) -> Value {
    let report = project.report();
    let all = report.0["machines"][0]["missions"].as_array().unwrap();
    all.iter().find(|it| it["name"] == name).unwrap().clone()
}

/// One figure of one of its signals.
fn figure(mission: &Value, signal: &str, key: &str) -> f64 {
    let all = mission["signals"].as_array().unwrap();
    all.iter().find(|it| it["name"] == signal).unwrap()[key]
        .as_f64()
        .unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}
