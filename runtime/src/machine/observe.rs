//! Finds the instance that a probe is about, and reads its state.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::change::{Cause, Change, Extent, Placeholder};
use super::instance::Instance;
use super::outcome::Event;
use super::place::Place;
use super::reading::{Reading, Start, lose};
use super::step::END_OF_EVENT;
use super::watch::Watch;
use super::{Action, Arrival, Claim, Machine, Method, Reason, Site, marks, traits};
use crate::layout::Loss;
use crate::name::{Exclusion, TypeName};
use crate::store;
use crate::thread::Recorder;

/// Counts loans. Two that are made at once may get the same number.
static LOANS: AtomicU64 = AtomicU64::new(0);

/// How sure it is that a place still holds its instance's state. The surest is the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// A reference to it was made at this time, and may be gone.
    Lent(u64),
    /// A step holds the instance, or its field is being used.
    Held,
}

impl Recorder {
    #[inline(always)]
    fn standing(&self, place: &Place, instance: &Instance, site: &Site) -> Option<Standing> {
        if instance.is_held() || (site.is(marks::PROVIDED) && self.steps.of(instance).is_some()) {
            return Some(Standing::Held);
        }
        // To replace an instance that has no step open is set-up.
        if place.is_root && !site.is(marks::PARTIAL) {
            return None;
        }
        // A field that has been moved from can have no claim, but its function has begun with one.
        let is_visited = || site.is(marks::SURE) && self.steps.of(instance).is_some();
        if instance.announced.load(Relaxed) > 0 || is_visited() {
            return Some(Standing::Held);
        }
        let lent_at = instance.lent_at.load(Relaxed);
        // A loan ends with its test, unless a shared pointer keeps the state.
        let lasts = || {
            instance.test() == self.test
                || instance.is_shared.load(Relaxed)
                || store::with(|store| store.threads.is_running(instance.test()))
        };
        (lent_at > 0 && lasts()).then_some(Standing::Lent(lent_at))
    }

    /// Acts on a probe of a write, for each machine that has a place there.
    #[inline(always)]
    pub(super) fn see(
        &mut self,
        action: Action,
        site: &'static Site,
        value: *const (),
        of: TypeName,
    ) {
        if action == Action::Unrelated {
            return end_loans(value.addr());
        }
        let all = Place::all_at(value.addr());
        let is_known = all.clone().any(|place| place.holds(of));
        let places = all.filter(|place| {
            if is_known {
                place.holds(of)
            } else {
                place.is_seen_as_cell(of)
            }
        });
        let standing = |recorder: &Self, place: &'static Place| {
            let instance = place.instance()?;
            Some((recorder.standing(place, instance, site)?, instance))
        };
        let mut is_found = false;
        for place in places.clone() {
            let Some((own, instance)) = standing(self, place) else {
                continue;
            };
            // Another machine's state may have come to lie where a lent one was.
            let is_rival = |other: &'static Place| {
                other.machine.family != place.machine.family
                    && standing(self, other).is_some_and(|(it, _)| it > own)
            };
            if own == Standing::Held || !places.clone().any(is_rival) {
                is_found = true;
                self.see_place(action, site, value, place, instance);
            }
        }
        if !is_found && site.is(marks::SURE) && !site.is(marks::SET_UP) {
            lose(Loss::UncheckedWrite, site.at);
        }
    }

    #[inline(always)]
    fn see_place(
        &mut self,
        action: Action,
        site: &'static Site,
        value: *const (),
        place: &'static Place,
        instance: &'static Instance,
    ) {
        let (machine, token) = (place.machine, core::ptr::from_ref(self).addr());
        let is_sample = matches!(action, Action::Lending | Action::Sampled);
        let is_first = matches!(action, Action::Writing | Action::Lending);
        let exclusion = place.exclusion();
        let takes_turn =
            exclusion == Exclusion::Lock || (exclusion == Exclusion::Turn && !is_sample);
        if takes_turn {
            instance
                .turn
                .begin_write(token, exclusion == Exclusion::Turn);
        }
        let part = (!place.is_root).then(|| place.fragment().part);
        let start = Start {
            place: Some((place, instance)),
            home: instance.home,
            part,
            is_at_place: true,
            is_settled: true,
        };
        let reading = self.steps.reader.state(
            machine,
            &Watch::erased(value, place.of(), place.read),
            start,
            takes_turn,
        );
        let cause = match action {
            _ if site.is(marks::SET_UP) && (!is_first || !reading.instance.is_followed()) => None,
            Action::Writing | Action::Lending => {
                reading.instance.is_followed().then_some(Cause::Unseen)
            }
            Action::Sampled => Some(Cause::Unseen),
            Action::MaybeWritten => Some(Cause::Attempt),
            _ => Some(Cause::Write),
        };
        if !is_first && !core::ptr::eq(reading.instance, instance) {
            self.replace_instance(machine, instance, reading.instance);
        }
        if !is_first && !is_sample && cause.is_some() {
            self.steps.outcomes.note_write(self.test, machine, site.at);
            let is_old_known = action != Action::Overwritten
                || instance.is_held()
                || self.steps.of(instance).is_some();
            if !is_old_known || reading.is_refused || (machine.parts > 1 && reading.value.is_none())
            {
                lose(Loss::UncheckedWrite, site.at);
            }
        }
        if is_first {
            reading.instance.pass_to(self.test);
        }
        let extent = Extent::of(place, site);
        self.conclude(
            machine,
            reading,
            cause.map(|cause| (cause, site.at, site.function, extent)),
        );
        if !is_first && site.is(marks::ANNOUNCED) {
            let _ = instance
                .announced
                .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        }
        if takes_turn && !is_first {
            instance.turn.end_write(token);
        }
    }

    /// Acts on a reading. Without a cause, the state is taken as given.
    #[inline(always)]
    fn conclude(
        &mut self,
        machine: &'static Machine,
        reading: Reading,
        cause: Option<(Cause, &'static str, &'static str, Extent)>,
    ) {
        let instance = reading.instance;
        match (reading.value, cause) {
            _ if reading.is_refused => self.catch_up(instance),
            (Some(value), Some((cause, at, function, extent))) => self.change(
                machine,
                instance,
                Change {
                    value,
                    cause,
                    at,
                    function,
                    extent,
                },
            ),
            (value, _) => _ = self.take_as_given(machine, instance, value),
        }
    }

    /// A write has put another shared pointer in the place of the one that led to the state.
    #[cold]
    fn replace_instance(
        &mut self,
        machine: &Machine,
        old: &'static Instance,
        new: &'static Instance,
    ) {
        new.pass_to(self.test);
        self.take_as_given(machine, new, old.solid());
        for step in self
            .steps
            .open
            .iter_mut()
            .filter(|step| core::ptr::eq(step.instance, old))
        {
            step.move_to(new);
        }
    }

    /// Reads the state through the borrow that a call has kept, in case code without probes has written it.
    #[inline(never)]
    pub(super) fn sample_at_exit(&mut self, index: usize, method: &'static Method, watch: &Watch) {
        let (machine, instance) = (&method.machine, self.steps.open[index].instance);
        let place = Place::find(machine.key, watch.address.addr(), watch.of);
        let start = Start {
            place,
            home: instance.home,
            part: None,
            is_at_place: false,
            is_settled: false,
        };
        let reading = self.steps.reader.state(machine, watch, start, false);
        if !core::ptr::eq(reading.instance, instance) && !reading.is_refused {
            self.replace_instance(machine, instance, reading.instance);
        }
        self.conclude(
            machine,
            reading,
            Some((Cause::Unseen, method.at, method.name, Extent::Whole)),
        );
    }

    /// Acts on the use of a field that leads to a state.
    #[inline(never)]
    pub(super) fn claim(
        &mut self,
        reason: Reason,
        at: &'static str,
        claim: &'static Claim,
        watch: &Watch,
    ) {
        let machine = &claim.machine;
        let find = || {
            Place::find(machine.key, watch.address.addr(), watch.of)
                .filter(|_| reason != Reason::Birth)
        };
        let mut place = find();
        let mut home = 0;
        let is_loose =
            reason != Reason::Birth && !place.is_some_and(|(_, instance)| instance.is_held());
        if let Some(index) = is_loose
            .then(|| self.steps.innermost(machine.key))
            .flatten()
        {
            let step = &self.steps.open[index];
            if step.method.is_some() && step.instance.current().is_none() {
                // The step could not reach its state from the instance.
                (place, home) = (None, step.instance.home);
            } else if step.is(traits::MOVES) && self.adopt(index, watch, claim.part) {
                place = find();
            }
        }
        if let Some((_, instance)) =
            place.filter(|(_, instance)| instance.is_held() || !claim.is_first)
        {
            home = instance.home;
        }
        // Whoever reaches a field behind a lock has that lock.
        let locked = place.filter(|(place, _)| place.exclusion() == Exclusion::Lock);
        let start = Start {
            place,
            home,
            part: claim.part,
            is_at_place: false,
            is_settled: true,
        };
        let token = core::ptr::from_ref(self).addr();
        locked.inspect(|(_, instance)| instance.turn.begin_write(token, false));
        let reading = self
            .steps
            .reader
            .state(machine, watch, start, locked.is_some());
        let instance = reading.instance;
        instance.pass_to(self.test);
        if reason == Reason::Birth && reading.value.is_some_and(|it| it.is_transient()) {
            self.steps
                .placeholders
                .insert((machine.key, 0), Placeholder::Born);
        }
        let is_shared = instance.is_shared.load(Relaxed);
        // A literal in a step is mostly that step's own instance, made again.
        let is_new =
            reason == Reason::Birth && !is_shared && self.steps.innermost(machine.key).is_none();
        if let Some(state) = reading.value.filter(|_| is_new) {
            self.steps.births.add(state);
        }
        if reason != Reason::Birth || is_shared {
            let cause = (instance.is_followed() && reason != Reason::Birth).then_some((
                Cause::Unseen,
                at,
                "",
                Extent::Part,
            ));
            self.conclude(machine, reading, cause);
        }
        locked.inspect(|(_, instance)| instance.turn.end_write(token));
        let step = self.steps.of(instance).map(|index| &self.steps.open[index]);
        let is_contained =
            step.is_some_and(|step| step.method.is_some() && !step.is(traits::LENDS));
        match reason {
            Reason::Write => _ = instance.announced.fetch_add(1, Relaxed),
            Reason::Loan if is_shared || !is_contained => lend(instance),
            Reason::Birth if is_shared => lend(instance),
            _ => {}
        }
        if reason == Reason::Visit && step.is_none() {
            self.open_loose(machine, instance);
        }
    }

    /// Acts on a state that a function has in a variable, or returns.
    pub(super) fn arrive(
        &mut self,
        arrival: Arrival,
        machine: &'static Machine,
        site: &'static Site,
        watch: &Watch,
    ) {
        let is_returned = arrival == Arrival::Returned;
        if self.steps.is_answering(machine.key) {
            return;
        }
        let place = Place::find(machine.key, watch.address.addr(), watch.of);
        let place =
            place.filter(|(_, instance)| arrival == Arrival::Assigned && instance.is_held());
        let index = self
            .steps
            .open
            .iter()
            .rposition(|step| step.machine.key == machine.key && step.method.is_some());
        let Some(instance) = place
            .map(|it| it.1)
            .or(index.map(|index| self.steps.open[index].instance))
        else {
            if arrival != Arrival::Enclosed {
                lose(Loss::UncheckedWrite, site.at);
            }
            return;
        };
        let start = Start {
            place,
            home: instance.home,
            part: None,
            is_at_place: false,
            is_settled: !is_returned,
        };
        let mut reading = self.steps.reader.state(machine, watch, start, false);
        if arrival == Arrival::Enclosed {
            // Reading has made the new places known.
            return;
        }
        let mut cause = Some(Cause::Write);
        if let Some(step) = self
            .steps
            .of(instance)
            .map(|index| &mut self.steps.open[index])
        {
            if !step.notes.is_empty()
                && self
                    .steps
                    .calls
                    .last()
                    .is_some_and(|call| call.joined.is_none())
            {
                step.note_returned(watch);
            }
            // A value that only carries its state along has not written it again.
            if is_returned && !step.is(traits::WHOLE) {
                let is_guess_wrong = !step.is(traits::BUILDS)
                    && step.guessed_in == reading.value.map(|it| it.name());
                cause = (!is_guess_wrong).then_some(Cause::Attempt);
            } else if arrival == Arrival::Continued {
                cause = Some(Cause::Attempt);
            }
        }
        if arrival == Arrival::First {
            instance.forget();
            cause = None;
        } else if is_returned && (reading.is_refused || instance.is_shared.load(Relaxed)) {
            return;
        } else if cause == Some(Cause::Write) {
            self.steps.outcomes.note_write(self.test, machine, site.at);
        }
        if !is_returned && !core::ptr::eq(reading.instance, instance) {
            self.replace_instance(machine, instance, reading.instance);
        } else {
            reading.instance = instance;
        }
        self.conclude(
            machine,
            reading,
            cause.map(|cause| (cause, site.at, site.function, Extent::Whole)),
        );
    }

    pub(super) fn read_event(&mut self, key: u64, at: &'static str, watch: &Watch) {
        let is_it =
            |step: &&mut super::steps::Step| step.machine.key == key && step.method.is_some();
        let Some(step) = self.steps.open.iter_mut().rfind(is_it) else {
            return;
        };
        if let (END_OF_EVENT, Some(method)) = (at, step.method) {
            step.event = Event::Called(method.name);
        } else if let Some(event) = self.steps.reader.event(step.machine, watch) {
            (step.event, step.last_event) = (Event::Read(event), Event::Read(event));
            if !step.notes.is_empty() {
                step.note_event(at, event, watch);
            }
        }
    }

    /// Notes the arguments of the call that has just opened a step.
    pub(super) fn read_arguments(&mut self, key: u64, watch: &Watch) {
        let has_opened = self
            .steps
            .calls
            .last()
            .is_some_and(|call| call.joined.is_none());
        if let (true, Some(index)) = (has_opened, self.steps.innermost(key)) {
            self.steps.open[index].note_arguments(watch);
        }
    }
}

fn lend(instance: &Instance) {
    let now = LOANS.load(Relaxed) + 1;
    if instance.lent_at.load(Relaxed) != now - 1 || now == 1 {
        LOANS.store(now, Relaxed);
        instance.lent_at.store(now, Relaxed);
    }
}

/// A value that is no state lies at this address, so any that was lent from there is gone.
fn end_loans(address: usize) {
    let of_places = Place::all_at(address).filter_map(Place::instance);
    for instance in Instance::all_at(address)
        .chain(of_places)
        .filter(|it| !it.is_held())
    {
        instance.lent_at.store(0, Relaxed);
    }
}
