//! rust-fsm has no hook, so its inputs go through one function.

rust_fsm::state_machine! {
    #[derive(Clone, Copy, Debug)]
    pub door(Shut)

    Shut(Pull) => Open,
    Open(Push) => Shut,
}

/// Says whether the door took the input.
pub fn consume(door: &mut door::StateMachine, input: door::Input) -> bool {
    let old = *door.state();
    let is_taken = door.consume(&input).is_ok();
    if is_taken {
        statecov::record!(name = "rust-fsm", from = old, event = input, to = door.state(), spec = "door.mmd");
    }
    is_taken
}

#[test]
fn opens_and_shuts() {
    use door::Input::{Pull, Push};
    let mut door = door::StateMachine::new();
    assert_eq!([Pull, Pull, Push, Pull].map(|input| consume(&mut door, input)), [true, false, true, true]);
}
