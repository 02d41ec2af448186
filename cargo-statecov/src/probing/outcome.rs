//! Says in a [`Unit`] what a successful compilation kept, and what it had to give up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use statecov_analysis::declaration::{Declared, Method};
use statecov_analysis::load::slashed;
use statecov_instrument::edit::Purpose;
use statecov_instrument::krate::{Fault, FilePlan, Planned};
use statecov_instrument::machine::Announcement;
use statecov_instrument::map::{FileMap, Outcomes, Region, Site, Slot, Vectors, WayCount};
use statecov_instrument::unit::{Unit, UnitFile, Unmeasured};

use super::blame::{Attempt, Concession};
use super::dep_info::DepInfo;

fn regions(map: &FileMap) -> impl Iterator<Item = Region> {
    let ways = map
        .branches
        .iter()
        .flat_map(|branch| branch.ways.iter().map(|way| way.site).chain([branch.site]));
    let sites = (map.functions.iter().map(|it| it.site))
        .chain(map.statements.iter().map(|it| it.site))
        .chain(map.decisions.iter().map(|it| it.site))
        .chain(map.comparisons.iter().map(|it| it.site));
    sites
        .chain(ways)
        .map(|site| site.region)
        .chain(map.cfg_regions())
        .chain(map.gaps.iter().filter_map(|gap| gap.region))
}

/// Whether a file has probes, and rustc read it without expanding any.
pub fn shows_no_sign_of_compiling(file: &FilePlan, info: &DepInfo) -> bool {
    file.map.as_ref().is_some_and(|map| {
        !map.functions.is_empty() && !regions(map).any(|region| info.kept.contains(&region))
    })
}

/// Whether a file that was read by its absolute path is code. rustc does not tell that from data.
pub fn is_included_as_code(planned: &Planned, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    planned.included.iter().any(|text| text.contains(&*name))
}

pub fn fill(
    unit: &mut Unit,
    planned: &Planned,
    attempts: &[Attempt],
    read: &BTreeSet<PathBuf>,
    info: &DepInfo,
) -> Result<(), Fault> {
    let is_read = |path: &str| read.contains(Path::new(path));
    let mut events = BTreeMap::new();
    for attempt in attempts
        .iter()
        .filter(|attempt| is_read(&attempt.file.path))
    {
        let FilePlan {
            path,
            source,
            plan,
            map,
            writes,
            ..
        } = attempt.file;
        for it in writes.iter().filter(|it| info.kept.contains(&it.region)) {
            let (machine, function) = (it.machine.clone(), it.function.clone());
            unit.writes
                .insert((machine, path.clone(), it.line, function));
        }
        let (mut dropped, mut unmeasured) = (BTreeSet::new(), BTreeSet::new());
        let mut kept = info.kept.clone();
        let mut losses = Vec::new();
        for (group, concession) in plan.groups.iter().zip(&attempt.concessions) {
            let concession = concession.as_ref().filter(|it| it.dropped);
            if let Purpose::Event(machine) = &group.purpose {
                let failure = events.entry(machine).or_insert(concession);
                *failure = failure.and(concession);
            }
            let unusable = group.unusable.map(|reason| Concession {
                dropped: true,
                function: None,
                reason: reason.to_owned(),
                code: String::new(),
                quoted: None,
            });
            let Some(concession) = concession.or(unusable.as_ref()) else {
                continue;
            };
            dropped.extend(group.slots.iter().copied().map(Slot));
            // Code that fails to compile is code that `cfg` kept, but what a macro only quotes is no code.
            let is_code = |region: &&u64| {
                concession
                    .quoted
                    .as_ref()
                    .is_none_or(|kept| kept.contains(region))
            };
            kept.extend(group.regions.iter().filter(is_code).map(|&it| Region(it)));
            let what = match (&group.purpose, concession.function) {
                // Where a machine needs a probe, its loss has been an error by now.
                (
                    Purpose::Optional
                    | Purpose::Event(_)
                    | Purpose::Step
                    | Purpose::Write
                    | Purpose::Loan,
                    _,
                )
                | (Purpose::Foundation, None) => {
                    continue;
                }
                (Purpose::Exactness, _) => "a write, which is sampled later instead,",
                (Purpose::Sample, _) => "a loan or a future that may change a state",
                (Purpose::Expression(_), Some(_)) => "the branches and comparisons here",
                (_, Some(_)) => "this code",
                (Purpose::Expression(what), None) => what,
                (Purpose::Statement, None) => "a statement",
            };
            let reason = match concession.quoted.is_some() || group.unusable.is_some() {
                true => format!("this code has no probes, because {}", concession.reason),
                false => format!(
                    "the probe for {what} does not compile: {}",
                    concession.reason
                ),
            };
            losses.push((
                group,
                Unmeasured {
                    path: path.clone(),
                    line: concession.function.unwrap_or(group.line),
                    reason,
                },
            ));
        }
        // What `cfg` or a macro has left out needs no probes.
        let live = map.as_ref().map(|map| slots_in(map, &kept));
        for (group, loss) in losses {
            let is_missed = match (&live, &group.purpose) {
                (Some(live), Purpose::Statement | Purpose::Expression(_) | Purpose::Foundation) => {
                    group.slots.iter().any(|&slot| live.contains(&Slot(slot)))
                }
                _ => true,
            };
            if is_missed {
                unmeasured.insert(loss);
            }
        }
        unit.unmeasured.extend(unmeasured);
        if let Some(map) = map {
            let kept = regions(map)
                .filter(|region| kept.contains(region))
                .collect();
            unit.files.push(UnitFile {
                path: path.clone(),
                source: source.clone(),
                map: map.clone(),
                kept,
                dropped,
                operands: BTreeSet::new(),
            });
        }
    }
    if let Some((machine, failure)) = events
        .into_iter()
        .find_map(|(machine, failure)| Some((machine, failure?)))
    {
        return Err(Fault {
            machine: machine.clone(),
            message: format!("its `event` does not compile: {}", failure.reason),
        });
    }
    unit.unmeasured.extend(
        planned
            .unparsed
            .iter()
            .filter(|file| is_read(&file.path))
            .cloned(),
    );
    let tests = planned.tests.iter().filter(|it| info.kept.contains(&it.1));
    unit.tests = tests.map(|it| it.0.clone()).collect();
    unit.paths = planned.paths.clone();
    for (declared, regions) in planned
        .machines
        .iter()
        .filter(|(declared, _)| is_read(&declared.path))
    {
        let kept = declared
            .methods
            .iter()
            .zip(regions)
            .filter(|(_, region)| info.kept.contains(region));
        let methods: Vec<Method> = kept.map(|(method, _)| method.clone()).collect();
        // A configured type exists even if `cfg` has left it no methods.
        if !methods.is_empty() || declared.configured.is_some() {
            unit.machines.push(Declared {
                methods,
                ..declared.clone()
            });
        }
    }
    info.announcements
        .iter()
        .for_each(|announcement| announce(unit, announcement));
    Ok(())
}

fn announce(
    unit: &mut Unit,
    Announcement {
        declaration,
        method,
        at,
        ..
    }: &Announcement,
) {
    let (path, line) = at
        .rsplit_once(':')
        .map_or((&**at, 1), |(path, line)| (path, line.parse().unwrap_or(1)));
    let path = slashed(&path_clean::clean(path));
    let method = Some(Method {
        name: method.clone(),
        line,
    })
    .filter(|method| !method.name.is_empty());
    match unit
        .machines
        .iter_mut()
        .find(|it| it.declaration == *declaration && it.path == path && it.configured.is_none())
    {
        Some(declared) => {
            declared.methods.extend(method);
            declared.line = declared.line.min(line);
        }
        None => unit.machines.push(Declared {
            declaration: declaration.clone(),
            path,
            line,
            methods: method.into_iter().collect(),
            ..Declared::default()
        }),
    }
}

/// The first counter of each site in these regions.
fn slots_in(map: &FileMap, kept: &BTreeSet<Region>) -> BTreeSet<Slot> {
    let mut sites: Vec<(Site, Slot)> = map.functions.iter().map(|it| (it.site, it.slot)).collect();
    sites.extend(map.statements.iter().map(|it| (it.site, it.slot)));
    for way in map.branches.iter().flat_map(|it| &it.ways) {
        if let WayCount::Slot(slot) = way.count {
            sites.push((way.site, slot));
        }
    }
    for decision in &map.decisions {
        match &decision.vectors {
            Vectors::Listed(all) => {
                sites.extend(all.iter().map(|&(_, slot)| (decision.site, slot)))
            }
            Vectors::Indexed(slot) => sites.push((decision.site, *slot)),
        }
    }
    for comparison in &map.comparisons {
        sites.extend(comparison.boundary.map(|slot| (comparison.site, slot)));
        if let Outcomes::Slots(slot) = comparison.outcomes {
            sites.push((comparison.site, slot));
        }
    }
    sites
        .into_iter()
        .filter(|(site, _)| kept.contains(&site.region))
        .map(|(_, slot)| slot)
        .collect()
}

/// Puts all the code of a crate that has no probes in the totals. Without markers, `cfg` removes only whole files.
pub fn fill_uncovered(unit: &mut Unit, planned: &Planned, read: &BTreeSet<PathBuf>) {
    for file in planned
        .files
        .iter()
        .filter(|it| read.contains(Path::new(&it.path)))
    {
        if let Some(map) = &file.map {
            unit.files.push(UnitFile {
                path: file.path.clone(),
                source: file.source.clone(),
                map: map.clone(),
                kept: regions(map).collect(),
                dropped: BTreeSet::new(),
                operands: BTreeSet::new(),
            });
        }
    }
}
