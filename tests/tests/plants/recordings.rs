//! `--save`, `--against` and `--oracle`.

use statecov_tests::Project;

#[test]
fn a_recording_may_be_late_by_the_shift_and_no_more() {
    let project = Project::copy_of("examples/energy-manager");
    let simulate =
        |more: &[&str]| project.statecov(&[&["simulate", "--mission", "rescue"], more].concat());
    simulate(&["--save", "good.csv"]).exits(0);
    let good = project.read("good.csv");
    let (header, body) = good.split_once('\n').unwrap();
    let delayed = |line: &str| {
        let (time, rest) = line.split_once(',').unwrap();
        format!("{:.2},{rest}\n", time.parse::<f64>().unwrap() + 0.03)
    };
    project.write(
        "late.csv",
        format!("{header}\n{}", String::from_iter(body.lines().map(delayed))),
    );
    simulate(&["--against", "late.csv", "--shift", "50ms"])
        .exits(0)
        .says("9001 samples");
    let compare = |file, more: &[&str]| {
        simulate(&[&["--oracle", "good.csv", "--against", file], more].concat())
    };
    // The demand rises at 10 s, so the row of 10.02 s still has the old one.
    compare("late.csv", &["--shift", "20ms"])
        .exits(3)
        .says("late.csv:1001")
        .says("at 10.02 s");

    // The bus is at 28 V for ten seconds.
    let rows = |volts: &str| {
        String::from_iter((0..=9).map(|second| format!("{}000;{volts}\r\n\r\n", second)))
    };
    project.write(
        "good.csv",
        String::from_iter(good.split_inclusive('\n').take(902)),
    );
    let saved = format!(
        "\u{feff}Bench 4, run 2\r\n\"Time\";V (V);Probe\r\nms;V;\r\n{}",
        rows("28,04")
    );
    project.write("bench.csv", &saved);
    compare("bench.csv", &["--tolerance", "v=0.05"])
        .exits(0)
        .says("not compared: `Probe`");
    compare("bench.csv", &["--tolerance", "0.03"])
        .exits(3)
        .says("bench.csv:4")
        .says("v = 28.04, outside 27.97 to 28.03");
    compare("bench.csv", &["--tolerance", "v=0.05,b=1"])
        .exits(2)
        .says("no column for `b`");
    project.write(
        "wide.csv",
        Vec::from_iter(
            saved
                .replace(';', "\t")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        ),
    );
    compare("wide.csv", &["--tolerance", "0.05"]).exits(0);
    for (table, code, said) in [
        ("time,v\n0,28\n1,28\n2,28\n", 3, "ends at 2.00 s"),
        ("time,v\n0,28\n1,28\n2,28\n900,\n", 3, "ends at 2.00 s"),
        ("time,v\n0,28\n9,NaN\n", 3, "v = NaN"),
        (
            "time,v,state\n0,28,Source\n9,28,Assist\n",
            3,
            "the state `Assist`",
        ),
        ("time,v\n100,28\n900,28\n", 3, "no sample"),
        ("time,v\n0,28\n9,high\n", 2, "bad.csv:3"),
        ("time,v\n0,28,5\n", 2, "more cells"),
        ("time,v\n2,28\n1,28\n", 2, "goes back"),
        ("time,v\n", 2, "has no value"),
        ("time,volts\n0,28\n", 2, "that of a signal"),
    ] {
        project.write("bad.csv", table);
        compare("bad.csv", &[]).exits(code).says(said);
    }

    project.write("good.csv", good);
    project.edit("src/lib.rs", "demand > 40.0", "demand > 50.0");
    simulate(&["--against", "good.csv", "--shift", "50ms"])
        .exits(3)
        .says("`recording` is broken at 30.00 s")
        .says("good.csv:3002");
}
