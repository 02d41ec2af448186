#!/usr/bin/env python3
"""Seeds one fault at a time in the examples, and prints which generated tests catch it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import ROOT, build_statecov


class Fault(NamedTuple):
    kind: str
    what: str
    old: str
    new: str


TARGET, MISSING, EXTRA, GUARD = "wrong target", "missing arrow", "extra arrow", "guard off by one"
CRITERIA: list[str] = ["arrows", "boundaries", "sneak"]
FAULTS: dict[str, list[Fault]] = {
    "opc-client/src/client.rs": [
        Fault(TARGET, "`browse` leads to Reading", "self.phase = Phase::Browsing;", "self.phase = Phase::Reading;"),
        Fault(TARGET, "`disconnect` leads to Down", "self.phase = Phase::Disconnected;", "self.phase = Phase::Down;"),
        Fault(MISSING, "`subscribe` changes nothing", "self.phase = Phase::Subscribed;", ""),
        Fault(MISSING, "no `write` during other work", "self.phase = Phase::Writing;", "if self.phase == Phase::Connected { self.phase = Phase::Writing; }"),
        Fault(MISSING, "no `disconnect` from Writing alone", "self.phase = Phase::Disconnected;", "if self.phase != Phase::Writing { self.phase = Phase::Disconnected; }"),
        Fault(EXTRA, "`connect` works in Down", "Phase::Connected | Phase::Down", "Phase::Connected"),
        Fault(EXTRA, "`read` works without a session", "self.finish_work()?;\n        self.phase = Phase::Reading;", "self.phase = Phase::Reading;"),
    ],
    "bridge/src/lib.rs": [
        Fault(GUARD, "full at three cars", "CAPACITY: u8 = 4", "CAPACITY: u8 = 3"),
        Fault(GUARD, "full at five cars", "CAPACITY: u8 = 4", "CAPACITY: u8 = 5"),
        Fault(MISSING, "`leave` does not open it", "self.light = Light::Open;", ""),
        Fault(EXTRA, "`enter` opens a full bridge", "Light::Full {\n", "Light::Full {\nself.light = Light::Open;"),
    ],
    "videoconference/src/lib.rs": [
        Fault(GUARD, "recovers at a loss of 10", "percent > BEARABLE_LOSS", "percent >= BEARABLE_LOSS"),
        Fault(GUARD, "resumes only below 10", "percent <= BEARABLE_LOSS", "percent < BEARABLE_LOSS"),
        Fault(GUARD, "gives up after its deadline", "self.now >= self.deadline", "self.now > self.deadline"),
        Fault(GUARD, "full at three calls", "MOST_CALLS: usize = 4", "MOST_CALLS: usize = 3"),
        Fault(TARGET, "gives up into OneCall", "self.phase = Phase::Idle;", "self.phase = Phase::OneCall;"),
        Fault(TARGET, "always resumes in OneCall", "BEARABLE_LOSS => self.carry_on()", "BEARABLE_LOSS => self.phase = Phase::OneCall"),
        Fault(MISSING, "Full ignores the network", "Phase::Idle => {}", "Phase::Idle | Phase::Full => {}"),
        Fault(EXTRA, "`dial` ends a recovery", "Phase::Full | Phase::Recovering", "Phase::Full"),
    ],
    "valve/src/lib.rs": [
        Fault(GUARD, "waits one poll more", "self.polls < PATIENCE", "self.polls <= PATIENCE"),
        Fault(TARGET, "a failed motor leads to Closed", "else { State::Fault }", "else { State::Closed }"),
        Fault(MISSING, "a failed switch is ignored", "Ok(false) | Err(_) =>", "Err(_) => {}\nOk(false) =>"),
        Fault(EXTRA, "`open` clears a fault", "if self.state == State::Closed {", "if matches!(self.state, State::Closed | State::Fault) {"),
    ],
}


def failing_tests(package: Path) -> set[str]:
    words = ["cargo", "test", "--lib", "--", "generated_"]
    run = subprocess.run(words, cwd=package, capture_output=True, text=True)
    if "test result:" not in run.stdout:
        sys.exit(run.stderr)
    return {line.split()[1] for line in run.stdout.splitlines() if line.endswith("... FAILED")}


def prepare(statecov: str, example: str, folder: Path) -> Path:
    """Copies an example, and gives it the generated tests of each criterion as modules."""
    package = Path(shutil.copytree(ROOT / "examples" / example, folder / example, ignore=shutil.ignore_patterns("target")))
    manifest = package / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("../../macros", str(ROOT / "macros")))
    for criterion in CRITERIA:
        words = [statecov, "generate", "--cover", criterion, "--output-path", f"src/generated_{criterion}.rs"]
        subprocess.run(words, cwd=package, check=True, capture_output=True)
    root = package / "src/lib.rs"
    modules = "".join(f"#[cfg(test)]\nmod generated_{criterion};\n" for criterion in CRITERIA)
    root.write_text(root.read_text().replace("#![no_std]", "") + modules)
    return package


def main() -> None:
    statecov = sys.argv[1] if len(sys.argv) > 1 else build_statecov()
    caught, total = 0, 0
    print("| Example | Kind | Fault | Caught by |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for path, faults in FAULTS.items():
            example, file = path.split("/", 1)
            package = prepare(statecov, example, Path(folder))
            # The client has faults of its own, so only a test that did not fail before counts.
            original, known = (package / file).read_text(), failing_tests(package)
            for fault in faults:
                assert original.count(fault.old) == 1, fault
                (package / file).write_text(original.replace(fault.old, fault.new))
                modules = {test.split("::")[0] for test in failing_tests(package) - known}
                catchers = [criterion for criterion in CRITERIA if f"generated_{criterion}" in modules]
                caught, total = caught + bool(catchers), total + 1
                print(f"| {example} | {fault.kind} | {fault.what} | {', '.join(catchers) or 'none'} |", flush=True)
    print(f"\n{caught} of {total} caught")


if __name__ == "__main__":
    main()
