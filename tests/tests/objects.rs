//! Floats, records and linked objects, in model tests and on the running code.

use statecov_tests::Project;

const TOP_A: &str = "if boss.oclIsUndefined() then self else boss.top() endif";

#[test]
fn a_tempting_refactoring_fails_two_of_three_model_tests() {
    let project = Project::copy_of("examples/staff");
    project
        .statecov(&["spec", "test"])
        .exits(0)
        .says("3 passed, 0 failed, 0 errors");
    project.edit(
        "statecov.toml",
        TOP_A,
        "above()->any(boss.oclIsUndefined())",
    );
    let line = |text| format!("cases.toml:{}:", project.line("cases.toml", text));
    project
        .statecov(&["spec", "test"])
        .exits(101)
        .says("1 passed, 2 failed, 0 errors")
        .says(&line("valid northHead.top()"))
        .says(&line("\"valid invariant one_company"));
}

#[test]
fn each_further_case_gives_its_verdict() {
    let cycle = "link northHead.boss = northClerk";
    let cases: [(&[&str], &str, &str); 11] = [
        (&[cycle, "invalid invariant hierarchy"], "1 passed", ""),
        (
            &[cycle, "valid invariant Job.hierarchy"],
            "1 failed",
            "for northHead, northClerk to hold",
        ),
        (
            &[cycle, "valid northHead.top() = northHead"],
            "1 error",
            "the recursion of `top()`",
        ),
        (
            &[
                "valid multiplicities",
                "link northClerk.employee = p1",
                "invalid multiplicities",
            ],
            "1 passed",
            "",
        ),
        (
            &["link northClerk.employee = p1", "valid multiplicities"],
            "1 failed",
            "2 as `employee`, against 0..1",
        ),
        (
            &[
                "set northHead.salary = 3000",
                "enter northClerk.hire(p1, 2500)",
            ],
            "1 error",
            "vacant",
        ),
        (
            &[
                "unlink southHead.employee = p1",
                "enter southHead.hire(p1, 1)",
                "leave",
                "valid post hire",
            ],
            "1 failed",
            "filled",
        ),
        (
            &["valid northHead.salary = northHead.salary@pre"],
            "1 error",
            "asks for old values",
        ),
        (
            &[
                "valid invariants",
                "valid invariants Job",
                "destroy northHead",
                "valid northClerk.boss = null and north.jobs->size() = 1",
            ],
            "1 passed",
            "",
        ),
        (
            &[
                "valid let top = northClerk.top() in top.workers.employee->includes(p3) and north.jobs->one(boss = null)",
            ],
            "1 passed",
            "",
        ),
        (&["valid northHead.salary > 0"], "1 failed", "undefined"),
    ];
    let project = Project::copy_of("examples/staff");
    let whole = project.read("cases.toml");
    let (setup, _) = whole.split_once("[[case]]").unwrap();
    for (steps, verdict, said) in cases {
        project.write(
            "cases.toml",
            format!("{setup}[[case]]\nname = 'it'\nsteps = {steps:?}\n"),
        );
        project.statecov(&["spec", "test"]).says(verdict).says(said);
    }
}

#[test]
fn each_fault_in_the_links_is_caught_at_the_step_that_makes_it() {
    let project = Project::copy_of("examples/staff");
    project.statecov(&["test", "--test", "register"]).exits(0);
    assert_eq!(
        project.report().machine("Register").total("invariants"),
        (2, 2)
    );
    let right = project.read("src/lib.rs");
    let faults = [
        (
            "worker.boss = boss;",
            "let _ = (worker, boss);",
            "reference",
            "close",
            "`boss` of Job 3 is Job 2, which does not exist",
        ),
        (
            "above.any(|it| it == job)",
            "above.next() == Some(job)",
            "invariant",
            "put_under",
            "is false for Job 1, Job 2, Job 3",
        ),
    ];
    for (old, new, kind, event, said) in faults {
        project.write("src/lib.rs", right.replace(old, new));
        project
            .statecov(&["test", "--test", "register", "--ignore-run-fail"])
            .exits(3)
            .says(said);
        let report = project.report();
        let violations = report.machine("Register").0["violations"]
            .as_array()
            .unwrap();
        assert_eq!(violations.len(), 1, "{violations:#?}");
        assert_eq!(
            [&violations[0]["kind"], &violations[0]["event"]],
            [kind, event]
        );
    }
    project.write("src/lib.rs", right);
    project.edit(
        "staff.mmd",
        "\"1 employer\" -- \"* jobs\"",
        "\"1 employer\" -- \"0..2 jobs\"",
    );
    project
        .statecov(&["test", "--test", "register"])
        .exits(3)
        .says("Company 0 has 3 as `jobs`, against 0..2");
    assert_eq!(
        project.report().machine("Register").0["violations"][0]["objects"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn every_step_is_judged_and_more_steps_cost_no_more_data() {
    let project = Project::copy_of("examples/thermostat");
    let run = || std::fs::metadata(project.path("run")).unwrap().len();
    project
        .statecov(&["test", "--test", "day", "--save", "run"])
        .exits(0);
    let report = project.report();
    assert_eq!(
        report.machine("Thermostat").total("guard-relational"),
        (8, 8)
    );
    assert_eq!(report.0["unmeasured"], serde_json::json!([]));
    let small = run();

    project.edit("tests/day.rs", "20_000", "60_000");
    project.edit("src/lib.rs", "> 21.5", "> 21.51");
    project
        .statecov(&["test", "--test", "day", "--save", "run"])
        .exits(3)
        .says("`celsius > 21.5` became true");
    assert!(run() < small + small / 10, "{} against {small}", run());

    project.edit("thermostat.mmd", "> 21.5", "> 21.51");
    project
        .statecov(&["report"])
        .exits(2)
        .says("run the tests again");
}

#[test]
fn generated_tests_try_each_side_of_a_threshold() {
    let project = Project::copy_of("examples/thermostat");
    project
        .statecov(&[
            "generate",
            "--cover",
            "boundaries",
            "--output-path",
            "tests/generated.rs",
        ])
        .exits(0)
        .says("2 of 2 arrows; 8 of 8 boundaries");
    project.statecov(&["test", "--test", "generated"]).exits(0);
    project.edit("src/lib.rs", "< 18.5", "< 19.0");
    project.cargo(&["test", "--test", "generated"]).exits(101);
}

#[test]
fn strings_options_records_and_maps_are_read_without_debug() {
    let project = Project::library(
        "use std::collections::HashMap;
        #[derive(Clone, Copy, Default)]
        pub struct Point { pub x: f32, pub y: f32 }
        #[derive(Default)]
        pub enum Mode { #[default] Idle, Busy }
        #[derive(Default)]
        pub struct Crane { mode: Mode, at: Point, load: Option<u8>, stock: HashMap<String, u8> }
        impl Crane {
            pub fn lift(&mut self, name: &str, by: f32) {
                self.at.y += by * 0.1;
                self.load = Some(3);
                self.stock.insert(name.into(), 1);
                self.mode = Mode::Busy;
            }
        }
        #[test] fn lifts() { Crane::default().lift(\"a, \\\"b\\\" }\", 0.7); }",
    )
    .file(
        "crane.mmd",
        "stateDiagram-v2\n[*] --> Idle\nIdle --> Busy : lift [load.is_none() && name.starts_with('a,')] / \
         at.y += by / 10, load = Some(3), stock.insert(name, 1)\n",
    )
    .file(
        "statecov.toml",
        "[[machine]]\ntype = 'Crane'\nstate = 'self.mode'\nspec = 'crane.mmd'\n\
         invariants.Busy = { named = 'stock.keys().all(|it| it.len() == 8)' }\n\
         invariants.Idle = { light = 'load.is_none_or(|it| it < 2)' }\n\
         events.lift.parameters = { name = { type = 'string' }, by = { range = [0.0, 1.0] } }\n\
         [machine.variables]\nat = { record = { x = { type = 'f32' }, y = { type = 'f32' } }, rust = 'self.at' }\n\
         load = { option = { type = 'u8' }, rust = 'self.load' }\n\
         stock = { map = { key = { type = 'string' }, value = { type = 'u8' } }, rust = 'self.stock' }\n",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("Never evaluated on anything: `light` of `Idle`");
    assert_eq!(project.report().0["unmeasured"], serde_json::json!([]));
    project.edit("src/lib.rs", "by * 0.1", "by * 0.1001");
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("did not have its effect");
    project.edit("src/lib.rs", "0.7)", "f32::NAN)");
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("by = NaN is outside 0.0..=1.0");
}
