//! Gives the lines of a [guest](super::guest) to the state of the instance that it meets.

use core::sync::atomic::Ordering::Relaxed;

use super::Machine;
use super::calls::with_calls;
use super::instance::Instance;
use super::place::Place;
use super::reading::Start;
use super::step::Call;
use super::watch::Watch;
use crate::name::{Exclusion, Read, TypeName};
use crate::thread::Recorder;

/// A call of a guest. Dropping it ends the call.
pub struct Guest {
    /// The function's name, until it has a frame.
    unframed: Option<&'static str>,
    call: Call,
}

impl Guest {
    /// It gets a frame only if it meets an instance.
    #[inline(always)]
    pub fn new(function: &'static &'static str) -> Self {
        Self::named(Some(function))
    }

    /// For an async function, which has a [frame](super::Task::frame) already.
    #[inline(always)]
    pub fn in_frame() -> Self {
        Self::named(None)
    }

    #[inline(always)]
    pub(crate) fn named(unframed: Option<&'static str>) -> Self {
        Self {
            unframed,
            call: Call::plain(Call::NONE),
        }
    }

    /// Meets an instance.
    #[inline(always)]
    pub fn meet<T: ?Sized>(&mut self, machine: &'static Machine, root: &T, read: Read<T>) {
        self.meet_erased(machine, &Watch::new(root, read));
    }

    #[inline(never)]
    pub(crate) fn meet_erased(&mut self, machine: &'static Machine, watch: &Watch) {
        with_calls(|recorder| {
            if recorder.is_in_own_step(machine) {
                return;
            }
            let place = Place::find(machine.key, watch.address.addr(), watch.of);
            let held = place.filter(|(_, instance)| instance.is_held());
            let start = Start {
                place,
                home: held.map_or(0, |(_, instance)| instance.home),
                part: None,
                is_at_place: false,
                is_settled: true,
            };
            let instance = recorder.look(machine, watch, start, false);
            self.join(recorder, machine, instance);
        });
    }

    /// Meets each instance that is known to have a value of this type here. The same struct elsewhere is no machine's.
    #[inline(never)]
    pub(crate) fn meet_at(&mut self, value: *const (), of: TypeName) {
        for place in Place::all_at(value.addr()).filter(|it| it.holds(of)) {
            with_calls(|recorder| {
                let is_current = |it: &&Instance| {
                    it.is_held() || it.is_shared.load(Relaxed) || it.test() == recorder.test
                };
                let known = place.instance().filter(is_current);
                let Some(instance) = known.filter(|_| !recorder.is_in_own_step(place.machine))
                else {
                    return;
                };
                let start = Start {
                    place: Some((place, instance)),
                    home: instance.home,
                    part: (!place.is_root).then(|| place.fragment().part),
                    is_at_place: true,
                    is_settled: false,
                };
                // Whoever has a reference to what is behind a lock has that lock.
                let is_locked = place.exclusion() == Exclusion::Lock;
                let token = core::ptr::from_ref(recorder).addr();
                if is_locked {
                    instance.turn.begin_write(token, false);
                }
                let watch = Watch::erased(value, place.of(), place.read);
                let met = recorder.look(place.machine, &watch, start, is_locked);
                if is_locked {
                    instance.turn.end_write(token);
                }
                self.join(recorder, place.machine, met);
            });
        }
    }

    fn join(
        &mut self,
        recorder: &mut Recorder,
        machine: &'static Machine,
        instance: &'static Instance,
    ) {
        if recorder.steps.of(instance).is_some() {
            return;
        }
        if let Some(function) = self.unframed.take() {
            self.call.0 = recorder.enter_frame(function);
        }
        recorder.open_loose(machine, instance);
    }
}

impl Recorder {
    fn is_in_own_step(&self, machine: &Machine) -> bool {
        let mut open = self.steps.open.iter();
        open.any(|step| step.machine.key == machine.key && step.is_own())
    }

    /// Reads a state and takes it as given, as a step does when it opens.
    fn look(
        &mut self,
        machine: &'static Machine,
        watch: &Watch,
        start: Start,
        has_turn: bool,
    ) -> &'static Instance {
        let reading = self.steps.reader.state(machine, watch, start, has_turn);
        reading.instance.pass_to(self.test);
        if !reading.is_refused {
            self.take_as_given(machine, reading.instance, reading.value);
        }
        reading.instance
    }
}
