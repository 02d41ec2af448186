use statecov::machine;

struct Pump(u8);

#[machine]
impl Pump {
    fn still_there(&self) {}
}

#[machine(state = self.0, spek = "pump.mmd")]
impl Pump {}

#[machine(state)]
impl Pump {}

#[machine("self.0")]
impl Pump {}

#[machine(state = self.0, state = self.0)]
impl Pump {}

#[machine(state = "self.0")]
impl Pump {}

#[machine(state = self.0, spec = pump)]
impl Pump {}

#[machine(state = self.0)]
struct Valve(u8);

fn main() {
    Pump(0).still_there();
    statecov::record!(from = 1, to = 2);
    statecov::record!(name = "pump", state = 1);
}
