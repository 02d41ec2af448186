//! smlang's hook for transitions is not given the event, so the one before it keeps it.

use std::cell::Cell;

smlang::statemachine! {
    derive_states: [Debug],
    derive_events: [Clone, Copy, Debug],
    transitions: {
        *Shut + Pull = Open,
        Open + Push = Shut,
    }
}

#[derive(Default)]
pub struct Context {
    event: Cell<Option<Events>>,
}

impl StateMachineContext for Context {
    fn log_process_event(&self, _: &States, event: &Events) {
        self.event.set(Some(*event));
    }

    fn transition_callback(&self, old: &States, new: &States) {
        statecov::record!(name = "smlang", from = old, event = self.event, to = new, spec = "door.mmd");
    }
}

#[test]
fn opens_and_shuts() {
    let mut door = StateMachine::new(Context::default());
    let events = [Events::Pull, Events::Pull, Events::Push, Events::Pull];
    assert_eq!(events.map(|event| door.process_event(event).is_ok()), [true, false, true, true]);
}
