//! Plants that are FMUs. `tank.rs` aborts on a call that is out of order.

use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::fs::{self, File};
use std::io::Write;

use statecov_tests::{Outcome, Project};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{assert_near, figure, mission};

/// Makes `Tank.fmu` with its library in a folder, and one more file.
fn pack(project: &Project, version: u8, folder: &str, more: &str) {
    let mut archive = ZipWriter::new(File::create(project.path("Tank.fmu")).unwrap());
    let files = [
        (
            "modelDescription.xml",
            project.read(&format!("tank{version}.xml")).into_bytes(),
        ),
        (
            &format!("binaries/{folder}/Tank{DLL_SUFFIX}"),
            fs::read(project.path("library")).unwrap(),
        ),
        ("resources/area", b"2".into()),
        (more, Vec::new()),
    ];
    for (name, bytes) in files {
        archive
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap();
}

#[test]
fn a_tank_agrees_with_fmpy_and_each_failure_has_its_time_and_cause() {
    let project = Project::copy_of("tests/fixtures/fmu");
    let flags = [
        "tank.rs",
        "--edition=2024",
        "--crate-type=cdylib",
        "-Cstrip=symbols",
        "-o",
        "library",
    ];
    Outcome::of(project.command("rustc").args(flags)).exits(0);
    let (keys, platform) = (
        project.read("statecov.toml"),
        format!("{ARCH}-{}", OS.replace("macos", "darwin")),
    );
    let simulate = |more: &str| {
        project.write("statecov.toml", format!("{keys}{more}"));
        project.statecov(&["simulate"])
    };
    for version in [2, 3] {
        pack(&project, version, &platform, "notes");
        simulate("").exits(0);
        let steady = mission(&project, "steady");
        assert_eq!(steady["changes"], 13);
        assert_near(figure(&steady, "level", "last"), 0.6810601043208788, 1e-12);
        for (fault, code, said) in [
            (1, 0, "at 1.00 s, the FMU says: the tank leaks"),
            (2, 2, "at 1.00 s, the FMU failed: it got only to 1.005 s"),
            (3, 2, "DoStep` returned Error; it said: the tank leaks"),
            (4, 2, "returned Fatal"),
            (5, 2, "it ended the simulation itself"),
            (6, 2, "at 1.00 s, the FMU failed"),
        ] {
            simulate(&format!("signals = {{ 'test.fault' = {fault} }}"))
                .exits(code)
                .says(said);
        }
    }
    simulate("signals.level = 2\nalways = 'not high'")
        .exits(3)
        .says("broken at 0.00 s in `Draining`");
    simulate("signals.test_fault = 0.5")
        .exits(2)
        .says("has the type UInt8, and cannot be 0.5");
    simulate("signals.high = 1")
        .exits(2)
        .says("starts `high` at 0");
    simulate("signals.levle = 1")
        .exits(2)
        .says("did you mean `level`?");
    // The pump starts 3 ms after a step and runs for 10, or from the next step if the FMU takes only whole periods.
    let (head, _) = keys.split_once("outputs").unwrap();
    let legs = "missions.m = ['pump = 0 for 13ms', 'pump = 1 for 10ms']";
    project.write("statecov.toml", format!("{head}{legs}"));
    let last_level = || {
        project.statecov(&["simulate"]).exits(0);
        figure(&mission(&project, "m"), "level", "last")
    };
    assert_near(last_level(), 0.01 / 2.0, 1e-12);
    let able = "<CoSimulation canHandleVariableCommunicationStepSize='true'";
    project.edit("tank3.xml", "<CoSimulation", able);
    pack(&project, 3, &platform, "notes");
    let at_step = 0.007 / 2.0;
    assert_near(
        last_level(),
        at_step + 0.003 * (1.0 - 0.1 * at_step) / 2.0,
        1e-12,
    );
    project.write("statecov.toml", &keys);
    pack(&project, 2, "other32", "notes");
    simulate("")
        .exits(2)
        .says("it lacks this platform")
        .says("binaries for other32");
    pack(&project, 2, &platform, "resources/../../../../escaped");
    simulate("").exits(2).says("lies outside its folder");
    assert!(!project.path("escaped").exists());
    project.write("Tank.fmu", "not an archive");
    simulate("").exits(2).says("statecov.toml:7");
}
