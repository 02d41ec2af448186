use std::collections::BTreeMap;

use statecov_instrument::map::{Block, FileMap, Function, Region, Site, Slot, Span};
use statecov_instrument::unit::{Unit, UnitFile};

use super::*;
use crate::data::{Context, Counter, NameId, Process};
use crate::{Coverage, Options, RunScope};

/// A file with two functions, each in a region of its own, of which the build kept one.
fn file(path: &str, key: u64, kept: u32) -> UnitFile {
    let function = |at: u32| {
        let mut span = Span::default();
        span.start.line = at + 1;
        let site = Site {
            span,
            function: None,
            region: Region(at.into()),
        };
        Function {
            site,
            name: format!("f{at}"),
            impl_types: String::new(),
            slot: Slot(at),
        }
    };
    let blocks = vec![Block {
        key: key << Block::OFFSET_BITS,
        slots: 0..2,
    }];
    UnitFile {
        path: path.to_owned(),
        source: "fn f0() {}\nfn f1() {}\n".to_owned(),
        map: FileMap {
            blocks,
            functions: vec![function(0), function(1)],
            ..FileMap::default()
        },
        kept: [Region(kept.into())].into(),
        ..UnitFile::default()
    }
}

fn run_of(files: Vec<UnitFile>) -> Run {
    Run::new([Unit {
        files,
        ..Unit::default()
    }])
    .unwrap()
}

/// Each count is a block's key, an offset, and how often it ran.
fn process(counts: &[(u64, u64, u64)]) -> Process {
    let count = |&(key, at, count): &(u64, u64, u64)| {
        (
            Counter {
                probe: (key << Block::OFFSET_BITS) + at,
                vector: None,
            },
            count,
        )
    };
    let context = Context {
        test: NameId(0),
        live: Vec::new(),
        counts: counts.iter().map(count).collect(),
    };
    Process {
        program: "tests-1".into(),
        names: vec!["test".into()],
        contexts: vec![context],
        ..Process::default()
    }
}

fn lines(run: Run) -> Vec<String> {
    let coverage = Coverage::new(run, BTreeMap::new(), &Options::default()).unwrap();
    let lines = coverage.files().flat_map(|(id, file)| {
        coverage
            .lines(id, RunScope::All)
            .into_iter()
            .map(|line| format!("{}:{} {}", file.path, line.number, line.count))
    });
    lines.collect()
}

#[test]
fn a_merge_adds_counts_and_unites_what_cfg_kept() {
    let mut first = run_of(vec![file("b.rs", 1, 0)]);
    first.add(&process(&[(1, 0, 2)])).unwrap();
    let mut second = run_of(vec![
        file("a.rs", 2, 0),
        file("b.rs", 1, 0),
        file("b.rs", 1, 1),
    ]);
    second
        .add(&process(&[(1, 0, 3), (2, 0, 7), (1, 0, 1)]))
        .unwrap();
    first
        .merge(crate::saved::decode(&crate::saved::encode(&second)).unwrap())
        .unwrap();
    assert_eq!(lines(first), ["a.rs:1 7", "b.rs:1 6", "b.rs:2 0"]);
}

#[test]
fn what_one_build_could_not_probe_stays_in_the_total() {
    let mut run = run_of(vec![file("a.rs", 1, 0)]);
    run.merge(run_of(vec![UnitFile {
        dropped: [Slot(0)].into(),
        ..file("a.rs", 1, 1)
    }]))
    .unwrap();
    assert_eq!(lines(run), ["a.rs:1 0", "a.rs:2 0"]);
}

#[test]
fn a_target_that_does_not_build_counts_until_a_run_has_built_it() {
    let mut unbuilt = Run::default();
    let unit = Unit {
        files: vec![file("a.rs", 2, 1)],
        ..Unit::default()
    };
    unbuilt.add_unbuilt("program `a`", unit).unwrap();
    assert_eq!(lines(unbuilt.clone()), ["a.rs:2 0"]);

    let mut built = run_of(vec![file("a.rs", 1, 0)]);
    built.add(&process(&[(1, 0, 3)])).unwrap();
    for [mut first, second] in [[unbuilt.clone(), built.clone()], [built, unbuilt]] {
        first.merge(second).unwrap();
        assert_eq!(first.files[0].unbuilt, None);
        assert_eq!(lines(first), ["a.rs:1 3"]);
    }
}

#[test]
fn other_source_is_refused_and_changes_nothing() {
    let mut run = run_of(vec![file("b.rs", 1, 0)]);
    let other = run_of(vec![
        file("a.rs", 2, 0),
        UnitFile {
            source: "edited".into(),
            ..file("b.rs", 1, 0)
        },
    ]);
    assert_eq!(
        run.merge(other),
        Err(RunError::DifferentSource("b.rs".into()))
    );
    assert_eq!(lines(run), ["b.rs:1 0"]);
}

#[test]
fn runs_of_other_tests_are_refused() {
    let run = |compiled: &[(&str, &str)], roots: &[&str]| {
        let mut run = Run::default();
        for (path, source) in compiled {
            run.inputs
                .checksums
                .insert(path.to_string(), checksum(source));
        }
        let roots = roots.iter().map(|it| it.to_string());
        run.inputs.test_roots.insert("p".into(), roots.collect());
        run
    };
    let differs = |path: &str| Err(RunError::DifferentSource(path.into()));
    let mut all = Run::default();
    all.merge(run(&[("a", "x\n")], &["a", "b"])).unwrap();
    // Shards may build different tests, on systems that end lines differently.
    all.merge(run(&[("b", "y\n")], &["a", "b"])).unwrap();
    all.merge(run(&[("a", "x\r\n")], &["a", "b"])).unwrap();
    assert_eq!(all.merge(run(&[("b", "z\n")], &["a", "b"])), differs("b"));
    assert_eq!(all.merge(run(&[("b", "y\n")], &["b"])), differs("a"));
    assert_eq!(all.merge(run(&[], &["a", "b", "c"])), differs("c"));
}

#[test]
fn data_from_another_build_is_refused_and_changes_nothing() {
    let mut run = run_of(vec![file("a.rs", 1, 0)]);
    for stranger in [(9, 0, 1), (1, 2, 1)] {
        assert_eq!(
            run.add(&process(&[(1, 0, 1), stranger])),
            Err(RunError::OtherBuild("tests-1".into()))
        );
    }
    assert_eq!(lines(run), ["a.rs:1 0"]);
}
