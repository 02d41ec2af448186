//! statecov as the coverage step of a CI: gates, reviews, shards, and runs that end badly.

mod baseline;
mod changed;
#[cfg(unix)]
mod endings;
mod gates;
mod released;
mod review;
mod shards;
mod verdicts;

use statecov_tests::Project;

const DOOR: &str = "src/door.rs";

/// A door with four arrows. Its tests open and close it, and knock in both states.
fn door() -> Project {
    Project::copy_of("tests/fixtures/door")
}
