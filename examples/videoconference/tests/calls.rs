//! These tests try the network only on a single call, which the report points out.

use std::time::Duration;

use videoconference::{Conference, Phase};

fn with_calls(count: u8) -> Conference {
    let mut conference = Conference::default();
    (1..=count).for_each(|peer| conference.dial(peer));
    conference
}

#[test]
fn a_conference_fills_and_empties() {
    let mut conference = with_calls(4);
    assert_eq!(conference.phase(), Phase::Full);
    (1..=4).for_each(|peer| conference.hang_up(peer));
    assert_eq!(conference.phase(), Phase::Idle);
}

#[test]
fn a_call_resumes_after_a_short_outage() {
    let mut conference = with_calls(1);
    conference.report_loss(11);
    assert_eq!(conference.phase(), Phase::Recovering);
    conference.report_loss(10);
    assert_eq!(conference.phase(), Phase::OneCall);
}

#[test]
fn a_long_outage_ends_the_conference() {
    let mut conference = with_calls(1);
    conference.tick(Duration::from_secs(60));
    conference.report_loss(40);
    conference.tick(Duration::from_secs(4));
    assert_eq!(conference.phase(), Phase::Recovering);
    conference.tick(Duration::from_secs(1));
    assert_eq!(conference.phase(), Phase::Idle);
}
