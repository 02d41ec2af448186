use thermostat::{Mode, Thermostat};

const SAMPLES: u32 = 20_000;

#[test]
fn it_heats_through_the_night() {
    let mut thermostat = Thermostat::default();
    for sample in 0..SAMPLES {
        let day = f64::from(sample) / f64::from(SAMPLES);
        thermostat.sample(20.0 - 4.0 * (day * std::f64::consts::TAU).sin());
        if sample == SAMPLES / 4 {
            assert_eq!(thermostat.mode(), Mode::Heating);
        }
    }
    assert_eq!(thermostat.mode(), Mode::Off);
}
