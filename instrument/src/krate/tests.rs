//! The plans of the end-to-end tests' machines, with no compiler. Those tests reach a second try only where the first fails.

use std::collections::BTreeSet;
use std::path::Path;

use statecov_analysis::krate::with_crate;
use statecov_analysis::load::Build;

use super::{Planned, Request, plan};
use crate::edit::Usage;
use crate::options::Options;

fn planned(fixture: &str) -> Planned {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../tests/fixtures")
        .join(fixture);
    let build = Build {
        name: fixture,
        root: Path::new("src/lib.rs"),
        edition: 2024,
        is_test_target: false,
        hidden: &BTreeSet::new(),
        host: None,
        is_set: &|_| None,
        read: &|path| std::fs::read_to_string(folder.join(path)).ok(),
    };
    let options = Options {
        stateful: true,
        ..Options::default()
    };
    let request = Request::new(Path::new("/"), &options);
    with_crate(&build, |krate| plan(krate, &request))
}

#[test]
fn either_try_of_a_machines_probes_parses_and_keeps_each_line_in_place() {
    for fixture in ["shapes", "saturated"] {
        let planned = planned(fixture);
        assert_eq!(planned.faults, []);
        assert!(planned.files.iter().any(|it| !it.writes.is_empty()));
        for file in &planned.files {
            for usage in [Usage::Whole, Usage::SecondTry] {
                let probed = file.plan.apply(&file.source, &|_| usage);
                let text = &probed.text;
                assert!(syn::parse_file(text).is_ok(), "{}: {text}", file.path);
                // Items may be added after the last line.
                let last = file.source.trim_end().len() - 1;
                let moved = probed.extent(&(0..last)).end;
                assert_eq!(
                    text[..moved].matches('\n').count(),
                    file.source[..last].matches('\n').count()
                );
            }
        }
    }
}
