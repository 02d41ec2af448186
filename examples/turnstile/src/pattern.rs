//! The state pattern: an object for each state, which names its successor.

type Next = Option<Box<dyn State>>;

trait State {
    fn coin(&self) -> Next {
        None
    }

    fn push(&self) -> Next {
        None
    }

    fn kick(&self) -> Next {
        None
    }
}

struct Locked;
struct Unlocked;
struct Broken;

impl State for Locked {
    fn coin(&self) -> Next {
        Some(Box::new(Unlocked))
    }

    fn kick(&self) -> Next {
        Some(Box::new(Broken))
    }
}

impl State for Unlocked {
    fn push(&self) -> Next {
        Some(Box::new(Locked))
    }
}

impl State for Broken {}

pub struct Turnstile {
    state: Box<dyn State>,
}

impl Default for Turnstile {
    fn default() -> Self {
        Self { state: Box::new(Locked) }
    }
}

impl Turnstile {
    pub fn coin(&mut self) {
        self.go(self.state.coin());
    }

    pub fn push(&mut self) {
        self.go(self.state.push());
    }

    pub fn kick(&mut self) {
        self.go(self.state.kick());
    }

    fn go(&mut self, next: Next) {
        if let Some(next) = next {
            self.state = next;
        }
    }
}
