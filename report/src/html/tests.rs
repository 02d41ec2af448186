//! The pages of gaps, claims and other code, with values that are set by hand.

use std::collections::BTreeMap;

use serde_json::json;
use statecov_coverage::review::Review;
use statecov_coverage::{Coverage, Deed, FileId, Gap, Location, Options, RuledOut, TestId};

/// A machine `m` with the states A and B, two files and one test.
fn coverage() -> Coverage {
    let file =
        |path| json!({ "path": path, "source": "one\ntwo\nthree\n", "dwarf_lines": [1, 2, 3] });
    let run = json!({
        "files": [file("src/log/a.rs"), file("src/log/b.rs")],
        "machines": { "m": { "listed_states": ["A", "B"] } },
        "tests": { "near": {} },
    });
    let run = serde_json::from_value(run).unwrap();
    Coverage::new(run, BTreeMap::new(), &Options::default()).unwrap()
}

fn gap(line: u32, state: usize, needs: &str) -> Gap {
    Gap {
        location: Location::parse(&format!("src/log/a.rs:{line}")),
        function: "M::close".to_owned(),
        deed: Deed::True,
        column: 0,
        states: vec![state],
        needs: needs.to_owned(),
        lines_behind: 7,
        leads_to_write: false,
        writes: Vec::new(),
        forbidden: Vec::new(),
        ran_nowhere: true,
        closest_test: Some(TestId(0)),
    }
}

fn with_gaps() -> Coverage {
    let mut coverage = coverage();
    let forbidden = Gap {
        forbidden: vec![[0, 1]],
        ..gap(3, 0, "`a <b> c` is true")
    };
    coverage.machines[0].gaps = vec![forbidden, gap(1, 1, "`second` is true")];
    coverage
}

fn page(coverage: &Coverage, path: &str) -> String {
    let (sender, pages) = std::sync::mpsc::channel();
    super::render_with(
        coverage,
        Vec::new(),
        &|page| sender.send(page).unwrap(),
        &|| {},
    );
    let page = pages.try_iter().find(|page| page.path == path).unwrap();
    String::from_utf8(page.bytes).unwrap()
}

#[track_caller]
fn assert_in_order(mut text: &str, pieces: &[&str]) {
    for piece in pieces {
        let Some((_, rest)) = text.split_once(piece) else {
            panic!("no `{piece}` in {text}");
        };
        text = rest;
    }
}

#[test]
fn the_overview_and_the_machine_open_with_the_ranked_gaps() {
    for path in ["index.html", "machine-m.html"] {
        let pieces = [
            "⚠ forbidden",
            "in A: <code>a &lt;b&gt; c</code> is true",
            "file-src-log-a.rs.html#L3&amp;state=m:A",
            "7 lines behind it",
            "<a href=\"test-near.html\">near</a>",
            "in B: <code>second</code>",
            "class=\"glance\"",
        ];
        assert_in_order(&page(&with_gaps(), path), &pieces);
    }
}

#[test]
fn a_state_has_only_its_own_gaps() {
    let page = page(&with_gaps(), "state-m-B.html");
    assert!(page.contains("<code>second</code>"));
    assert!(!page.contains("forbidden"));
}

#[test]
fn a_long_list_says_how_many_it_leaves_out() {
    let mut coverage = coverage();
    coverage.machines[0].gaps = vec![gap(1, 0, "it runs"); 320];
    assert!(page(&coverage, "index.html").contains("315 more gaps"));
    assert_in_order(
        &page(&coverage, "machine-m.html"),
        &["290 more gaps", "the last 20 of 320"],
    );
}

#[test]
fn the_review_names_the_best_gaps() {
    let coverage = with_gaps();
    let comment = crate::review::markdown(&Review::new(&coverage, &[], None));
    let pieces = [
        "**Best gaps of `m`** (2 of 2)",
        "1. ⚠ `src/log/a.rs:3` in A: `a <b> c` is true",
        "7 lines behind it; closest test `near`.",
        "2. `src/log/a.rs:1` in B",
    ];
    assert_in_order(&comment, &pieces);
}

#[test]
fn a_claim_is_left_out_and_says_if_it_was_refuted() {
    let mut coverage = coverage();
    assert!(page(&coverage, "left-out.html").contains("<h1>Left out</h1>"));
    coverage.machines[0].ruled_out.push(RuledOut {
        location: Location::parse("src/log/a.rs:2"),
        written_at: Location::parse("statecov.toml:9"),
        deed: Deed::Fails,
        states: vec![0, 1],
        reason: "<no> disk".to_owned(),
        refuted_in: vec![1],
    });
    let pieces = [
        "src/log/a.rs:2",
        "Never fails in",
        ">A<",
        ">B<",
        "⚠ refuted",
        ">B<",
        "&lt;no&gt; disk",
        "statecov.toml:9",
    ];
    assert_in_order(&page(&coverage, "left-out.html"), &pieces);
    assert!(page(&coverage, "index.html").contains("1 ruled-out gap"));
}

#[test]
fn other_code_adds_up_by_directory() {
    let mut coverage = coverage();
    coverage.machines[0].states[0].other_code = vec![(FileId(1), 2), (FileId(0), 3)];
    let pieces = [
        "Other code that ran here</h2>",
        "src/log/",
        "<td>5</td>",
        ">a.rs<",
        "<td>3</td>",
        ">b.rs<",
        "<td>2</td>",
    ];
    assert_in_order(&page(&coverage, "state-m-A.html"), &pieces);
}
