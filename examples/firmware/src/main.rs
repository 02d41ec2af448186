#![no_std]
#![no_main]

use conveyor::{Conveyor, Lamp};
use cortex_m::peripheral::SCB;
use cortex_m_rt::{entry, exception};

static LAMP: Lamp = Lamp::dark();

#[exception]
fn SysTick() {
    LAMP.tick();
}

/// Stands in for a scale, and makes the timer fire while it is read.
fn scale(load: u16) -> u16 {
    SCB::set_pendst();
    cortex_m::asm::isb();
    load
}

#[entry]
fn main() -> ! {
    let mut conveyor = Conveyor::default();
    conveyor.start();
    for load in [50, 51] {
        conveyor.weigh(|| scale(load));
    }
    conveyor.stop();
    semihosting::process::exit(0)
}
