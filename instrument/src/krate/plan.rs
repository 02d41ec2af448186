//! Runs each planner on a crate.

use crate::writes::Found;
use std::path::Path;

use statecov_analysis::expansion::Expander;
use statecov_analysis::krate::Crate;
use statecov_analysis::load::Source;

use super::harmless::{self, Firsts};
use super::planned::{FilePlan, Planned, Request};
use super::{journal, machines, neutral};
use crate::cover;
use crate::edit::{GroupId, Plan};
use crate::map::{Gap, GapKind};
use crate::unit::{UnitFile, Unmeasured};

/// Plans all the probes of a crate.
pub fn plan(krate: &Crate, request: &Request) -> Planned {
    let (sources, options) = (&krate.sources.files, request.options);
    let mut plans = vec![Plan::default(); sources.len()];
    let mut planned = Planned {
        routes: krate.sources.routes.clone(),
        names_itself: krate.names_itself(),
        ..Planned::default()
    };
    planned.tests = neutral::plan(krate, request, &mut plans);
    planned.has_made_paths = neutral::read_twins(krate, options, &mut plans);
    let neutral_groups = Vec::from_iter(plans.iter().map(|it| it.groups.len()));
    let mut found = Vec::new();
    if options.stateful {
        found = machines::plan(krate, request, &mut plans, &mut planned);
    }
    if options.keeps_journal {
        journal::plan(krate, &mut plans, &planned);
    }
    found.resize_with(sources.len(), Found::default);
    let mut expander = Expander::new(krate);
    for (at, (mut plan, found)) in plans.into_iter().zip(found).enumerate() {
        let source = &sources[at];
        let firsts = Firsts {
            machines: GroupId(neutral_groups[at]),
            coverage: GroupId(plan.groups.len()),
        };
        let is_wanted = options.include_tests || !source.is_test;
        let is_measured = is_wanted && (options.include_generated || !source.is_generated);
        let may_hide_writes = is_wanted && !planned.machines.is_empty();
        if (is_measured || may_hide_writes)
            && let Some(error) = source.error()
        {
            // A file that nothing was seen to name, and that does not parse, is likely a template.
            if is_measured && !krate.build.hidden.contains(Path::new(&source.path)) {
                planned
                    .unprobed
                    .push(UnitFile::uncovered(&source.path, &source.text));
            }
            planned.unparsed.push(Unmeasured {
                path: source.path.clone(),
                line: error.span().start().line.max(1) as u32,
                reason: format!(
                    "the whole file has no probes, because it could not be parsed: {error}"
                ),
            });
        }
        planned.data_files.extend(source.data_files());
        if source.file().is_none() && planned.leads.is_empty() {
            continue;
        }
        let mut map = None;
        if let Some(file) = source.file().filter(|_| is_measured) {
            planned.included.extend(source.included());
            let is_spared = |name: &str| (request.is_spared)(&source.text, name);
            let mut found = cover::plan(
                krate,
                source,
                file,
                options,
                &is_spared,
                &mut expander,
                &mut plan,
            );
            found.gaps.retain(|gap| !is_followed_include(gap, source));
            map = Some(found);
        }
        harmless::check(&mut expander, source, firsts, &mut plan);
        planned.files.push(FilePlan {
            path: source.path.clone(),
            source: source.text.clone(),
            plan,
            map,
            uses: found.uses,
            writes: found.writes,
            bodies: found.bodies,
        });
    }
    planned
}

/// Whether the gap is an `include!` whose file is accounted for on its own.
fn is_followed_include(gap: &Gap, source: &Source) -> bool {
    let extent = gap.span.start..gap.span.end;
    matches!(&gap.kind, GapKind::MacroArguments(name) if name == "include")
        && source.references.iter().any(|(at, _)| extent.contains(at))
}
