#!/usr/bin/env python3
"""Makes seeded edits to smoltcp, one on top of another, and requires the report of a full run from `--changed`."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import build_statecov, copy_crate

MACHINE = '[[machine]]\nname = "tcp"\ntype = "socket::tcp::Socket"\nstate = "self.state"\n'
# Each changes what the code does, or only the lines on which it stands. None can change a type.
EDITS = [
    (r" == ", " != "),
    (r" && ", " || "),
    (r" >= ", " > "),
    (r"set_state\(State::\w+\)", "set_state(State::Closed)"),
    (r"^( +)return ", r"\1let _ = 0;\n\1return "),
]
# A broken loop may never end.
TIME_LIMIT = 300


@dataclass
class Run:
    """How one command ended."""

    code: int
    report: dict[str, Any]
    reason: str


def test(crate: Path, *flags: str) -> Run:
    binary = os.environ.get("STATECOV_TEST_BINARY") or build_statecov("--release")
    command = [binary, "statecov", "test", "--lib", *flags]
    done = subprocess.run(command, cwd=crate, capture_output=True, text=True, check=False, timeout=TIME_LIMIT)
    report = crate / "target/statecov/statecov.json"
    if not report.exists():
        sys.exit(done.stderr[-3000:])
    reason = re.search(r"Running every test: (.*)", done.stderr)
    return Run(done.returncode, json.loads(report.read_text()), reason[1] if reason else "")


def edit(crate: Path, report: dict[str, Any], chance: random.Random) -> tuple[Path, str]:
    """Changes a line that has run, every other time in the machine. Gives the file and its former text."""
    files = [it for it in report["files"] if it["path"].endswith("socket/tcp.rs")]
    while True:
        file = chance.choice(chance.choice([files, report["files"]]))
        path, (pattern, new) = crate / file["path"], chance.choice(EDITS)
        lines = path.read_text().split("\n")
        ran = [int(line) - 1 for line, count in file["lines"].items() if count]
        plain = [at for at in ran if not re.search(r"\b(let|while)\b", lines[at])]
        if fitting := [at for at in plain if re.sub(pattern, new, lines[at]) != lines[at]]:
            at, before = chance.choice(fitting), path.read_text()
            lines[at] = re.sub(pattern, new, lines[at], count=1)
            path.write_text("\n".join(lines))
            print(f"{file['path']}:{at + 1}: {' '.join(lines[at].split())[:60]}", flush=True)
            return path, before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, differing = random.Random(arguments.seed), 0
    with tempfile.TemporaryDirectory() as work:
        crate = copy_crate("smoltcp", "0.14.0", Path(work))
        (crate / "statecov.toml").write_text(MACHINE)
        # No two of its runs count the same.
        unseeded = crate / "src/storage/assembler.rs"
        unseeded.write_text(unseeded.read_text().replace("fn test_random()", "#[ignore] fn test_random()"))
        (crate / ".gitignore").write_text("target\nCargo.lock\n")
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Base"]):
            subprocess.run([*git, *words], cwd=crate, check=True)
        full, ledger = test(crate), crate / "target/statecov/ledger"
        for _ in range(arguments.edits):
            path, before = edit(crate, full.report, chance)
            changed = test(crate, "--changed", "HEAD")
            carried, kept = changed.report.pop("carried_over", []), ledger.read_bytes()
            full = test(crate)
            # So the next edit carries over what this one has carried over.
            ledger.write_bytes(kept)
            is_same = (changed.code, changed.report) == (full.code, full.report)
            differing += not is_same
            print(f"  exit {full.code}, {len(carried)} carried over, {'the same' if is_same else 'DIFFERENT'} {changed.reason}", flush=True)
            if full.code == 0:
                subprocess.run([*git, "commit", "--quiet", "--all", "--message=Edit"], cwd=crate, check=True)
            else:
                path.write_text(before)
    sys.exit(f"{differing} reports differ" if differing else 0)


if __name__ == "__main__":
    main()
