//! Judges the recorded values of a run.

mod arrows;
mod attempt;
mod conditions;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::guards::{Evaluations, GuardCoverage};
use super::objects::ShownObject;
use super::run::Runner;
use super::{Data, Dropped, Evaluated, InvariantCoverage, Sample, Samples};
use crate::conformance::{self, Evidence, Observation};
use crate::decision::McdcForm;
use crate::expr::{Arguments, Fault, Value, Variable};
use crate::observed::{Occurrence, Stay};
use crate::{
    ArrowId, Binding, Configuration, Conformance, Fit, Model, Observed, Overlay, Place, Route,
    StateId, Warning, name,
};
use attempt::Replay;

/// What a step broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BreachKind {
    /// A guard, or the condition of a change or time event.
    Guard,
    /// An effect, or an entry or exit action.
    Effect,
    /// An invariant, or a variable's domain.
    Invariant,
    /// A precondition, or a parameter's domain.
    Precondition,
    /// A postcondition.
    Postcondition,
    /// A change or time event occurred, and its arrow was not taken.
    Late,
    /// A link leads to no object, or its other end lacks it.
    Reference,
    /// An object has too few or too many links.
    Multiplicity,
}

/// The violations of one kind by the steps with the same `(from, event, to)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// What was broken.
    pub kind: BreachKind,
    /// The code's state at the start.
    pub from: String,
    /// The event.
    pub event: String,
    /// The code's state at the end.
    pub to: String,
    /// How many steps broke it.
    pub count: u64,
    /// The tests that did.
    pub tests: BTreeSet<String>,
    /// The position in [`Samples::steps`] of a step of the first of them.
    pub sample: usize,
    /// What was wrong in that step, with the values.
    pub message: String,
    /// Where the spec says otherwise.
    pub place: Place,
    /// The objects at fault in that step.
    pub objects: Vec<ShownObject>,
}

/// What the values of a run showed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// The violations.
    pub breaches: Vec<Breach>,
    /// The coverage of each checked guard.
    pub guards: Vec<GuardCoverage>,
    /// That of each invariant and each part of a contract.
    pub invariants: Vec<InvariantCoverage>,
    /// What could not be checked, and why.
    pub unmeasured: Vec<Warning>,
    /// The tests that covered each arrow, at [`ArrowId::index`].
    pub arrow_tests: Vec<BTreeSet<String>>,
    /// For each arrow, its [triggers](Data::triggers), and whether each was seen to set it off.
    pub triggers: Vec<Vec<(String, bool)>>,
}

type Ends<'a> = (&'a str, &'a str, &'a str);

struct ValueJudge<'a> {
    model: &'a Model,
    data: &'a Data,
    binding: &'a Binding<'a>,
    overlay: &'a Overlay,
    stays: &'a [Stay],
    /// That of the sample at hand.
    position: usize,
    /// Whether it has values at its start and none at its end.
    has_no_end: bool,
    /// Apart by whether the steps only left objects as wrong as they found them.
    breaches: BTreeMap<(Ends<'a>, BreachKind, bool), Breach>,
    /// By the address of each condition.
    evaluated: BTreeMap<usize, Evaluated>,
    /// What the binding says of each state of the code.
    configurations: HashMap<&'a str, Rc<[Configuration]>>,
    evaluations: Evaluations<'a>,
    unmeasured: BTreeSet<(Place, String)>,
    ignored: BTreeMap<ArrowId, String>,
    evidence: BTreeMap<Observation, Evidence>,
    /// How many steps of each observation, and in which test, were put to the guards.
    judged: HashMap<(Observation, &'a str), u64>,
    /// The observations whose routes are told apart by values.
    conditional: BTreeSet<Observation>,
    /// The tests that values showed to take each arrow.
    takers: BTreeSet<(Observation, ArrowId, &'a str)>,
    /// The change and time events that were seen to set each arrow off.
    causes: BTreeSet<(ArrowId, String)>,
}

impl Data {
    /// Judges a run, values included. Guards decide which arrows the [`Conformance`] counts as covered.
    pub fn check(
        &self,
        model: &Model,
        overlay: &Overlay,
        observed: &Observed,
        samples: &Samples,
        criterion: McdcForm,
    ) -> (Conformance, Findings) {
        let binding = conformance::bind(model, overlay, observed);
        let plain = conformance::check_with_evidence(&binding, overlay, observed, &BTreeMap::new());
        let mut judge = ValueJudge::new(self, &binding, overlay, &observed.stays);
        if self.needs_samples() {
            judge.run(observed, &plain, samples);
        }
        let mut conformance = match judge.evidence.is_empty() {
            true => plain.clone(),
            false => conformance::check_with_evidence(&binding, overlay, observed, &judge.evidence),
        };
        let verdicts = conformance
            .transitions
            .iter_mut()
            .chain(&mut conformance.stays);
        for (verdict, plain) in verdicts.zip(plain.transitions.into_iter().chain(plain.stays)) {
            verdict.routes = plain.routes;
        }
        let findings = judge.finish(observed, &mut conformance, criterion);
        (conformance, findings)
    }

    /// A number for each step. Steps of one test with the same ends and the same number add the same to a [check](Self::check),
    /// so one can stand for all.
    pub fn verdicts(
        &self,
        model: &Model,
        overlay: &Overlay,
        observed: &Observed,
        steps: &[Sample],
    ) -> Vec<u64> {
        let binding = conformance::bind(model, overlay, observed);
        let plain = conformance::check_with_evidence(&binding, overlay, observed, &BTreeMap::new());
        let mut judge = ValueJudge::new(self, &binding, overlay, &observed.stays);
        let mut verdicts = Vec::new();
        judge.each(
            &observations(observed, &plain),
            steps.iter().enumerate(),
            |it| verdicts.push(it.take_verdict()),
        );
        verdicts
    }
}

type Observations<'a, 'p> = BTreeMap<(Ends<'a>, bool), (Occurrence<'a>, &'p conformance::Verdict)>;

/// By their ends, and by whether a stay wrote the state.
fn observations<'a, 'p>(observed: &'a Observed, plain: &'p Conformance) -> Observations<'a, 'p> {
    let steps = observed.occurrences().zip(plain.verdicts());
    steps
        .map(|(step, verdict)| {
            (
                ((step.from, step.event, step.to), step.rewrote),
                (step, verdict),
            )
        })
        .collect()
}

impl<'a> ValueJudge<'a> {
    fn new(
        data: &'a Data,
        binding: &'a Binding<'a>,
        overlay: &'a Overlay,
        stays: &'a [Stay],
    ) -> Self {
        Self {
            model: binding.model(),
            data,
            binding,
            overlay,
            stays,
            position: 0,
            has_no_end: false,
            breaches: BTreeMap::new(),
            evaluations: Evaluations::default(),
            unmeasured: BTreeSet::new(),
            ignored: BTreeMap::new(),
            evidence: BTreeMap::new(),
            judged: HashMap::new(),
            conditional: BTreeSet::new(),
            takers: BTreeSet::new(),
            causes: BTreeSet::new(),
            evaluated: BTreeMap::new(),
            configurations: HashMap::new(),
        }
    }

    /// Forgets what the steps so far have shown, and gives a hash of that. The values in messages are no part of it.
    fn take_verdict(&mut self) -> u64 {
        use std::mem::take;
        let mut hasher = DefaultHasher::new();
        for (key, breach) in take(&mut self.breaches) {
            (key, breach.place).hash(&mut hasher);
        }
        for evidence in take(&mut self.evidence).into_values() {
            (
                Vec::from_iter(evidence.routes.keys()),
                Vec::from_iter(evidence.allowances.keys()),
            )
                .hash(&mut hasher);
        }
        (
            take(&mut self.evaluated),
            take(&mut self.evaluations),
            take(&mut self.unmeasured),
            take(&mut self.causes),
        )
            .hash(&mut hasher);
        Vec::from_iter(take(&mut self.ignored).into_keys()).hash(&mut hasher);
        (
            self.judged.drain().count(),
            take(&mut self.conditional).len(),
            take(&mut self.takers).len(),
        )
            .hash(&mut hasher);
        hasher.finish()
    }

    fn configurations(&mut self, state: &'a str) -> Rc<[Configuration]> {
        let known = self.configurations.entry(state);
        known
            .or_insert_with(|| self.binding.configurations(state).to_vec().into())
            .clone()
    }

    /// Judges some steps, each with its position, and calls `then` after each.
    fn each(
        &mut self,
        observations: &Observations<'a, '_>,
        steps: impl IntoIterator<Item = (usize, &'a Sample)>,
        mut then: impl FnMut(&mut Self),
    ) {
        let mut routes: HashMap<Ends<'_>, (Configuration, Vec<Route>)> = HashMap::new();
        for (position, sample) in steps {
            self.position = position;
            self.has_no_end = sample.after.is_empty() && !sample.before.is_empty();
            let ends = (&*sample.from, &*sample.event, &*sample.to);
            let known = observations.get(&(ends, sample.rewrote && sample.transitions == 0));
            let drawn = known.map_or(&[][..], |(_, verdict)| &verdict.routes);
            let (at, routes) = routes
                .entry(ends)
                .or_insert_with(|| self.routes(sample, drawn));
            self.sample(sample, at, routes, known.map(|(step, _)| step.observation));
            then(self);
        }
    }

    fn run(&mut self, observed: &'a Observed, plain: &Conformance, samples: &'a Samples) {
        let observations = observations(observed, plain);
        for (step, verdict) in observations.values() {
            if verdict
                .routes
                .iter()
                .flatten()
                .any(|&id| self.is_conditional(id))
            {
                self.conditional.insert(step.observation);
                self.evidence.insert(step.observation, Evidence::default());
            }
        }
        let mut sorted: Vec<(usize, &Sample)> = samples.steps.iter().enumerate().collect();
        sorted.sort_by_key(|(_, sample)| &sample.test);
        self.each(&observations, sorted, |_| {});
        self.evidence
            .retain(|observation, _| self.conditional.contains(observation));
        let dropped = samples.dropped.iter().map(|dropped| &*dropped.event);
        let noted: BTreeSet<&str> = samples
            .steps
            .iter()
            .map(|sample| &*sample.event)
            .chain(dropped)
            .collect();
        let has_conditions = !self.data.invariants.is_empty()
            || !self.data.events.is_empty()
            || !self.data.objects.sources.is_empty();
        for (step, verdict) in observations.into_values() {
            self.unjudged(step, &verdict.routes, samples);
            if has_conditions && !noted.contains(step.event) {
                self.not_checked(format!(
                    "invariants and contracts were not checked on `{}`: its steps left no values",
                    step.event
                ));
            }
        }
        for Dropped {
            from,
            event,
            to,
            overlapped,
            count,
        } in &samples.dropped
        {
            let why = match overlapped {
                true => "other steps of the instance ran at the same time",
                false => "too many different values came before",
            };
            self.not_checked(format!(
                "{count} steps `{from} -> {to} : {event}` were not checked: {why}"
            ));
        }
    }

    /// Notes what could not be checked, where no one line of the spec is concerned.
    fn not_checked(&mut self, reason: String) {
        self.unmeasured.insert((self.model.place.clone(), reason));
    }

    fn is_conditional(&self, id: ArrowId) -> bool {
        let (data, arrow) = (self.data, self.data.arrow(id));
        arrow.guard.predicate().is_some()
            || !arrow.changes.is_empty()
            || (!arrow.delays.is_empty() && data.clock.is_some())
    }

    /// The configuration that a step starts in, and the routes that its event may take from there.
    fn routes(&self, sample: &Sample, drawn: &[Vec<ArrowId>]) -> (Configuration, Vec<Route>) {
        let sources = self.binding.configurations(&sample.from);
        let is_source = |at: &&Configuration| {
            drawn
                .iter()
                .any(|route| at.contains(self.model[route[0]].from))
        };
        let at = sources
            .iter()
            .find(is_source)
            .or(sources.first())
            .cloned()
            .unwrap_or_default();
        let mut routes = self.binding.routes_on(&at, &sample.event);
        // One write that moves several regions takes several routes, one after the other.
        for arrows in drawn {
            let mut whole = Route::staying(&at);
            while let Some(&next) = arrows.get(whole.arrows.len()) {
                let onward = self.binding.chart().routes_along(&whole.target, next);
                let rest = &arrows[whole.arrows.len()..];
                let fitting = onward
                    .into_iter()
                    .filter(|route| rest.starts_with(&route.arrows));
                let Some(part) = fitting.max_by_key(|route| route.arrows.len()) else {
                    break;
                };
                whole.arrows.extend(part.arrows);
                whole.actions.extend(part.actions);
                whole.target = part.target;
            }
            if whole.arrows == *arrows && !routes.iter().any(|route| route.arrows == *arrows) {
                routes.push(whole);
            }
        }
        self.add_loops_beside(sample, &mut routes);
        (at, routes)
    }

    /// An event fires in every region, so a route has the effects of the unguarded loops beside it too.
    fn add_loops_beside(&self, sample: &Sample, routes: &mut [Route]) {
        let (model, binding) = (self.model, self.binding);
        let is_named = |route: &Route| binding.fit(route, &sample.event) == Fit::Named;
        let is_loop = |route: &&Route| match route.arrows[..] {
            [id] => {
                model[id].from == model[id].to
                    && model[id].label.guard.is_none()
                    && !self.data.arrow(id).effects.is_empty()
            }
            _ => false,
        };
        let loops = Vec::from_iter(
            routes
                .iter()
                .filter(is_loop)
                .filter(|it| is_named(it))
                .cloned(),
        );
        for route in routes.iter_mut().filter(|it| is_named(it)) {
            for other in &loops {
                let state = model[other.arrows[0]].from;
                let is_beside = route
                    .arrows
                    .iter()
                    .all(|&it| model.are_orthogonal(model[it].from, state));
                if is_beside && route.target.contains(state) {
                    route.arrows.extend(&other.arrows);
                    route.actions.extend(&other.actions);
                }
            }
        }
    }

    fn sample(
        &mut self,
        sample: &'a Sample,
        at: &Configuration,
        routes: &[Route],
        observation: Option<Observation>,
    ) {
        let (data, binding) = (self.data, self.binding);
        let (before, after) = (
            data.valuation(&sample.before),
            data.valuation(&sample.after),
        );
        let parameters = data.parameters(&sample.event);
        let arguments: Arguments = parameters
            .iter()
            .map(|it| (it.name.clone(), it.read(&sample.arguments)))
            .collect();
        let interrupted: Vec<_> = data
            .interruptions
            .iter()
            .map(|group| self.last_among(group, sample))
            .collect();
        let runner = Runner {
            data,
            binding,
            at,
            arguments: &arguments,
            interrupted: &interrupted,
            is_observed: true,
        };
        let step = Replay {
            sample,
            runner,
            before: &before,
            after: &after,
        };
        self.unreadable(&data.variables, &sample.after);
        self.unreadable(parameters, &sample.arguments);
        if let Some(observation) = observation.filter(|_| sample.transitions <= 1 && !sample.mixed)
        {
            self.arrows(sample, &step, routes, observation);
        }
        self.conditions(sample, &step);
    }

    fn unreadable(&mut self, variables: &[Variable], noted: &[(String, String)]) {
        for variable in variables {
            let is_noted = noted.iter().any(|(name, _)| *name == *variable.name);
            if is_noted && variable.read(noted) == Value::Unknown {
                let (name, wanted) = (&variable.name, variable.domain.value_type());
                let reason = format!(
                    "`{name}` is not checked: its `rust` expression does not give {wanted}"
                );
                self.not_checked(reason);
            }
        }
    }

    fn last_among(&self, group: &BTreeSet<StateId>, sample: &Sample) -> Option<StateId> {
        let states = sample
            .earlier
            .iter()
            .flat_map(|earlier| [&earlier.to, &earlier.from]);
        let meanings = states
            .filter(|state| **state != sample.from)
            .flat_map(|it| self.binding.meanings(it).concat());
        meanings
            .flat_map(|id| self.model.lineage(id))
            .find(|id| group.contains(id))
    }

    fn unknown(&mut self, place: &Place, what: String, fault: &Fault) {
        let why = match fault {
            Fault::Prose => return,
            Fault::Unknown(_) if self.has_no_end => {
                "a step panicked, was cancelled or kept no instance to read at its end".to_owned()
            }
            _ => fault.to_string(),
        };
        self.unmeasured.insert((
            place.clone(),
            format!("{what} was not always checked: {why}"),
        ));
    }

    fn breach(&mut self, kind: BreachKind, sample: &'a Sample, place: &Place, message: String) {
        self.record(kind, sample, place, message, false);
    }

    fn record(
        &mut self,
        kind: BreachKind,
        sample: &'a Sample,
        place: &Place,
        message: String,
        is_inherited: bool,
    ) -> &mut Breach {
        let breach = self
            .breaches
            .entry((
                (&sample.from, &sample.event, &sample.to),
                kind,
                is_inherited,
            ))
            .or_insert_with(|| Breach {
                kind,
                from: sample.from.clone(),
                event: sample.event.clone(),
                to: sample.to.clone(),
                count: 0,
                tests: BTreeSet::new(),
                message,
                sample: self.position,
                place: place.clone(),
                objects: Vec::new(),
            });
        breach.count += sample.count;
        breach.tests.insert(sample.test.clone());
        breach
    }

    /// A step that left objects as wrong as it found them is a violation only where no step of its tests broke them.
    fn breaches(&self) -> Vec<Breach> {
        let own = self
            .breaches
            .iter()
            .filter(|((.., is_inherited), _)| !is_inherited);
        let blamed = BTreeSet::from_iter(
            own.flat_map(|(_, it)| it.tests.iter().map(|test| (it.kind, test))),
        );
        let mut all = Vec::new();
        for (&(.., is_inherited), breach) in &self.breaches {
            if !is_inherited {
                all.push(breach.clone());
            } else if breach
                .tests
                .iter()
                .any(|test| !blamed.contains(&(breach.kind, test)))
            {
                let message = format!("{}; it was so before this step", breach.message);
                all.push(Breach {
                    message,
                    ..breach.clone()
                });
            }
        }
        all
    }

    /// Lists the steps of an observation that were not put to the guards. They cover its route only if it
    /// could have been no other.
    fn unjudged(&mut self, step: Occurrence<'a>, routes: &[Vec<ArrowId>], samples: &Samples) {
        let Occurrence {
            observation,
            from,
            event,
            to,
            ..
        } = step;
        let (model, data) = (self.model, self.data);
        let has_effect = |&id: &ArrowId| {
            let [entry, _] = &data.actions[model[id].to.index()];
            let [_, exit] = &data.actions[model[id].from.index()];
            !(data.arrow(id).effects.is_empty() && entry.is_empty() && exit.is_empty())
        };
        let Some(&id) = routes
            .iter()
            .flatten()
            .find(|id| self.is_conditional(**id) || has_effect(id))
        else {
            return;
        };
        let mut missed = 0;
        for taken in step.tests {
            let count = taken.count.saturating_sub(
                self.judged
                    .get(&(observation, &*taken.test))
                    .copied()
                    .unwrap_or(0),
            );
            missed += count;
            if let ([route], Observation::Transition(_), Some(evidence), 1..) = (
                routes,
                observation,
                self.evidence.get_mut(&observation),
                count,
            ) {
                *evidence.routes.entry(route.clone()).or_default() += count;
                self.takers
                    .extend(route.iter().map(|&id| (observation, id, &*taken.test)));
            }
        }
        let dropped = samples
            .dropped
            .iter()
            .filter(|it| (&*it.from, &*it.event, &*it.to) == (from, event, to));
        let missed = missed.saturating_sub(dropped.map(|it| it.count).sum());
        if missed > 0 {
            let is_several = samples
                .steps
                .iter()
                .any(|it| (it.transitions > 1 || it.mixed) && name::same(&it.event, event));
            let why = if is_several {
                "made several transitions"
            } else {
                "left no values to check"
            };
            let reason = format!(
                "the guard and effect of `{}` were not checked in steps that {why}",
                model.describe(id)
            );
            self.unmeasured.insert((model[id].place.clone(), reason));
        }
    }

    fn finish(
        self,
        observed: &Observed,
        conformance: &mut Conformance,
        criterion: McdcForm,
    ) -> Findings {
        let mut arrow_tests = vec![BTreeSet::new(); conformance.arrows.len()];
        for &(observation, id, test) in &self.takers {
            if self.evidence.contains_key(&observation) {
                arrow_tests[id.index()].insert(test.to_owned());
            }
        }
        for (tests, arrow) in arrow_tests.iter_mut().zip(&conformance.arrows) {
            let unguarded = arrow
                .covered_by
                .iter()
                .filter(|observation| !self.evidence.contains_key(observation));
            tests.extend(
                unguarded
                    .flat_map(|observation| observed.occurrence(*observation).tests)
                    .map(|taken| taken.test.clone()),
            );
        }
        let triggers_of = |id: ArrowId| {
            let steps = &conformance.arrows[id.index()].covered_by;
            let with_verdict = |trigger: String| {
                let is_seen = steps
                    .iter()
                    .any(|it| observed.occurrence(*it).event == trigger)
                    || self.causes.contains(&(id, trigger.clone()));
                (trigger, is_seen)
            };
            Vec::from_iter(
                self.data
                    .triggers(self.binding, id)
                    .into_iter()
                    .map(with_verdict),
            )
        };
        let triggers = self.model.arrow_ids().map(triggers_of).collect();
        let (breaches, invariants) = (self.breaches(), self.invariant_coverage());
        for (id, message) in self.ignored {
            conformance
                .warnings
                .push(Warning::at(&self.model[id].place, message));
        }
        Findings {
            breaches,
            invariants,
            guards: self.evaluations.coverage(
                self.model,
                self.data,
                |id| self.data.needs_samples() && conformance.arrows[id.index()].counted,
                criterion,
            ),
            unmeasured: self
                .unmeasured
                .into_iter()
                .map(|(place, reason)| Warning::at(&place, reason))
                .collect(),
            arrow_tests,
            triggers,
        }
    }
}
