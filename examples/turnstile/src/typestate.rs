//! Typestate: the compiler knows the state, and refuses any other input.

#[derive(Default)]
pub struct Locked;
pub struct Unlocked;
pub struct Broken;

#[derive(Default)]
pub struct Turnstile<S>(S);

impl Turnstile<Locked> {
    pub fn coin(self) -> Turnstile<Unlocked> {
        Turnstile(Unlocked)
    }

    pub fn kick(self) -> Turnstile<Broken> {
        Turnstile(Broken)
    }
}

impl Turnstile<Unlocked> {
    pub fn push(self) -> Turnstile<Locked> {
        Turnstile(Locked)
    }
}
