//! A bridge that bears four cars.
//!
//! Set `CAPACITY` to 3 and run `cargo statecov`. The tests still pass, and the code still takes only
//! drawn arrows, but the run reports a broken guard and a broken invariant.

const CAPACITY: u8 = 4;

#[derive(Default, PartialEq)]
enum Light {
    #[default]
    Open,
    Full,
}

/// Counts the cars on the bridge.
#[derive(Default)]
pub struct Bridge {
    light: Light,
    cars: u8,
}

impl Bridge {
    /// Lets a car on, if there is room.
    pub fn enter(&mut self) -> bool {
        if self.light == Light::Full {
            return false;
        }
        self.cars += 1;
        if self.cars == CAPACITY {
            self.light = Light::Full;
        }
        true
    }

    /// Lets a car off, if there is one.
    pub fn leave(&mut self) -> bool {
        if self.cars == 0 {
            return false;
        }
        self.cars -= 1;
        self.light = Light::Open;
        true
    }
}
