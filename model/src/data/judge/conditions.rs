//! Checks a step against contracts, domains, invariants and the class diagram.

use std::cell::LazyCell;

use itertools::Itertools;

use super::attempt::{self, Replay};
use super::{BreachKind, ValueJudge};
use crate::Place;
use crate::data::objects::{self, Offence, Offenders};
use crate::data::run::{Runner, fails};
use crate::data::{Condition, Evaluated, InvariantCoverage, Sample};
use crate::expr::{ClassId, Environment, Fault, Value, Variable, World};

/// The most offences of one kind that a message has.
const MOST_TOLD: usize = 4;

/// The objects as a condition sees them, and as `@pre` does.
#[derive(Clone, Copy)]
struct Worlds<'w>(&'w World<'w>, Option<&'w World<'w>>);

impl<'a> ValueJudge<'a> {
    pub(super) fn conditions(&mut self, sample: &'a Sample, step: &Replay<'_, '_>) {
        let (data, model) = (self.data, self.model);
        let ends = self.configurations(&sample.to);

        // Where the state's name is ambiguous, no state is known to be active.
        let nowhere = Default::default();
        let at = ends.iter().exactly_one().unwrap_or(&nowhere);
        let end = Replay {
            runner: Runner { at, ..step.runner },
            ..*step
        };
        let earlier = LazyCell::new(|| data.objects.read(&sample.before));
        let (world, dangling) = data.objects.read(&sample.after);
        if sample.mixed && !data.events.is_empty() {
            self.not_checked(
                "contracts were not checked in steps that read several events".to_owned(),
            );
        } else if let Some(event) = data.event(&sample.event) {
            let arguments = step.runner.arguments.iter().map(|it| &it.1);
            let mut broken = outside(&event.parameters, arguments, &event.place);
            for condition in &event.pre {
                broken.extend(self.broken(
                    step,
                    Worlds(&earlier.0, None),
                    condition,
                    None,
                    BreachKind::Precondition,
                ));
            }
            // A call that breaks its side of the contract is promised nothing.
            let mut unkept = Vec::new();
            for condition in event.post.iter().filter(|_| broken.is_empty()) {
                unkept.extend(self.broken(
                    &end,
                    Worlds(&world, Some(&earlier.0)),
                    condition,
                    None,
                    BreachKind::Postcondition,
                ));
            }
            self.offences(BreachKind::Precondition, sample, &world, broken, false);
            self.offences(BreachKind::Postcondition, sample, &world, unkept, false);
        }
        let (mut broken, worlds) = (Vec::new(), Worlds(&world, None));
        for invariant in &data.invariants {
            let condition = &invariant.condition;
            match invariant.state {
                Some(state) if !ends.iter().any(|at| at.contains(state)) => {}
                Some(state) if end.runner.is_unknown(state) || !at.contains(state) => {
                    self.unknown(
                        &condition.place,
                        condition.to_string(),
                        &Fault::UnknownState,
                    );
                }
                _ => {
                    broken.extend(self.broken(&end, worlds, condition, None, BreachKind::Invariant))
                }
            }
        }
        broken.extend(outside(&data.variables, &step.after.0, &model.place));
        let (mut is_inherited, was_broken) = (broken.is_empty(), |class, condition: &Condition| {
            let found = step.runner.with(None, step.before, step.before, |it| {
                objects::offenders(
                    class,
                    &condition.predicate,
                    &Environment {
                        world: Some(&earlier.0),
                        ..*it
                    },
                )
            });
            fails(&found.result())
        });
        for (class, condition) in &data.objects.invariants {
            if let Some(offence) =
                self.broken(&end, worlds, condition, Some(*class), BreachKind::Invariant)
            {
                is_inherited &= was_broken(*class, condition);
                broken.push(offence);
            }
        }
        self.offences(BreachKind::Invariant, sample, &world, broken, is_inherited);
        if !data.objects.sources.is_empty() {
            self.structure(sample, (&world, dangling), || &earlier);
        }
    }

    /// Checks the links against the class diagram.
    fn structure<'w>(
        &mut self,
        sample: &'a Sample,
        (world, dangling): (&World<'_>, Vec<Offence>),
        earlier: impl Fn() -> &'w (World<'w>, Vec<Offence>),
    ) {
        let data = self.data;
        for source in data
            .objects
            .sources
            .iter()
            .filter(|it| world.unlisted.contains(&it.class))
        {
            let name = data.objects.classes.name(source.class);
            self.unknown(
                &self.model.place,
                format!("the class `{name}`"),
                &Fault::Unknown(name.into()),
            );
        }
        let are_among = |now: &[Offence], before: &[Offence]| now.len() <= before.len();
        if !dangling.is_empty() {
            let is_inherited = are_among(&dangling, &earlier().1);
            // A link that leads nowhere would count as a missing one too.
            return self.offences(BreachKind::Reference, sample, world, dangling, is_inherited);
        }
        let miscounted = objects::broken_multiplicities(world);
        let is_inherited = !miscounted.is_empty()
            && are_among(&miscounted, &objects::broken_multiplicities(&earlier().0));
        self.offences(
            BreachKind::Multiplicity,
            sample,
            world,
            miscounted,
            is_inherited,
        );
    }

    /// `class` is there for an invariant of each of its objects.
    fn broken(
        &mut self,
        step: &Replay<'_, '_>,
        Worlds(world, old_world): Worlds<'_>,
        condition: &'a Condition,
        class: Option<ClassId>,
        kind: BreachKind,
    ) -> Option<Offence> {
        let values = if kind == BreachKind::Precondition {
            step.before
        } else {
            step.after
        };
        let found = step.runner.with(None, values, step.before, |it| {
            let environment = Environment {
                world: Some(world),
                old_world,
                ..*it
            };
            match class {
                Some(class) => objects::offenders(class, &condition.predicate, &environment),
                None => Offenders::from(condition.predicate.judge(&environment)),
            }
        });
        let result = found.result();
        if let Err(fault) = &result
            && !fault.is_undefined()
        {
            self.unknown(&condition.place, condition.to_string(), fault);
            return None;
        }
        let evaluated = self
            .evaluated
            .entry(std::ptr::from_ref(condition).addr())
            .or_default();
        *evaluated = if found.is_vacuous {
            Evaluated::OnlyEmpty
        } else {
            Evaluated::Fully
        }
        .max(*evaluated);
        if result == Ok(true) {
            return None;
        }
        let variables = condition.predicate.variables();
        let mut shown =
            found.names() + &step.values(&variables, values, kind != BreachKind::Invariant);
        if kind == BreachKind::Postcondition && !variables.is_empty() {
            shown += &format!(
                ", having started{}",
                step.values(&variables, step.before, false)
            );
        }
        Some(Offence {
            message: format!("{condition} {}{shown}", attempt::verdict(&result)),
            objects: found
                .objects
                .into_iter()
                .map(|(object, _)| object)
                .collect(),
            place: Some(condition.place.clone()),
        })
    }

    /// `is_inherited` says that all was as wrong at the step's start.
    fn offences(
        &mut self,
        kind: BreachKind,
        sample: &'a Sample,
        world: &World<'_>,
        offences: Vec<Offence>,
        is_inherited: bool,
    ) {
        let Some(first) = offences.first() else {
            return;
        };
        let mut message = offences
            .iter()
            .take(MOST_TOLD)
            .map(|it| &it.message)
            .join("; ");
        if offences.len() > MOST_TOLD {
            message += &format!("; and {} more", offences.len() - MOST_TOLD);
        }
        let place = first.place.as_ref().unwrap_or(&self.model.place);
        let breach = self.record(kind, sample, place, message, is_inherited);
        if breach.count == sample.count {
            breach.objects = objects::show(world, &offences);
        }
    }

    pub(super) fn invariant_coverage(&self) -> Vec<InvariantCoverage> {
        let cover = |(kind, of, condition): (&str, String, &Condition)| InvariantCoverage {
            kind: kind.to_owned(),
            of,
            name: condition.name.clone(),
            text: condition.predicate.text().to_owned(),
            evaluated: self
                .evaluated
                .get(&std::ptr::from_ref(condition).addr())
                .copied()
                .unwrap_or_default(),
        };
        self.data
            .conditions(self.model)
            .into_iter()
            .map(cover)
            .collect()
    }
}

/// The values that lie outside their domains.
fn outside<'v>(
    variables: &[Variable],
    values: impl IntoIterator<Item = &'v Value>,
    place: &Place,
) -> Vec<Offence> {
    let known = variables
        .iter()
        .zip(values)
        .filter(|(_, value)| **value != Value::Unknown);
    let offence = |message| Offence {
        message,
        objects: Vec::new(),
        place: Some(place.clone()),
    };
    known
        .filter_map(|(variable, value)| variable.objection(value))
        .map(offence)
        .collect()
}
