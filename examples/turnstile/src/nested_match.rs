//! A match on the state, and in each arm a match on the input.

#[derive(Default)]
enum State {
    #[default]
    Locked,
    Unlocked,
    Broken,
}

enum Input {
    Coin,
    Push,
    Kick,
}

#[derive(Default)]
pub struct Turnstile {
    state: State,
}

impl Turnstile {
    pub fn coin(&mut self) {
        self.on(Input::Coin);
    }

    pub fn push(&mut self) {
        self.on(Input::Push);
    }

    pub fn kick(&mut self) {
        self.on(Input::Kick);
    }

    fn on(&mut self, input: Input) {
        match self.state {
            State::Locked => match input {
                Input::Coin => self.state = State::Unlocked,
                Input::Kick => self.state = State::Broken,
                Input::Push => {}
            },
            State::Unlocked => match input {
                Input::Push => self.state = State::Locked,
                Input::Coin | Input::Kick => {}
            },
            State::Broken => {}
        }
    }
}
