//! statig's hook for transitions is not given the event, so the one before it keeps it.

use statig::prelude::*;

#[derive(Clone, Copy)]
pub enum Event {
    Pull,
    Push,
}

#[derive(Default)]
pub struct Door {
    event: Option<Event>,
}

#[state_machine(
    initial = "State::shut()",
    state(derive(Debug)),
    before_dispatch = "Self::before_dispatch",
    after_transition = "Self::after_transition"
)]
impl Door {
    #[state]
    fn shut(event: &Event) -> Outcome<State> {
        if let Event::Pull = event { Transition(State::open()) } else { Handled }
    }

    #[state]
    fn open(event: &Event) -> Outcome<State> {
        if let Event::Push = event { Transition(State::shut()) } else { Handled }
    }
}

impl Door {
    fn before_dispatch(&mut self, _: StateOrSuperstate<'_, State, Superstate>, event: &Event, _: &mut ()) {
        self.event = Some(*event);
    }

    fn after_transition(&mut self, source: &State, target: &State, _: &mut ()) {
        statecov::record!(name = "statig", from = source, event = self.event, to = target, spec = "door.mmd");
    }
}

#[test]
fn opens_and_shuts() {
    let mut door = Door::default().state_machine();
    [Event::Pull, Event::Pull, Event::Push, Event::Pull].iter().for_each(|event| door.handle(event));
    assert!(matches!(door.state(), State::Open {}));
}
