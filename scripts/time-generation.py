#!/usr/bin/env python3
"""Times `generate --json` on random guarded models, and checks that it takes every arrow."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import build_statecov, write_package

CONFIG: str = '[[machine]]\nname = "m"\nspec = "m.mmd"\nvariables.n = { range = [0, 3] }\n'
LABELS: list[str] = ["", "[n < 3] / n += 1", "[n > 0] / n -= 1", "[n == 3]", "[n != 1]", "/ n = 0"]


def diagram(states: int, arrows: int) -> str:
    """A ring on which `n` counts round, so that every arrow is feasible, with random arrows across it."""
    dice = random.Random(states)
    lines = [f"S{at} --> S{(at + 1) % states} : next" for at in range(states)]
    lines.append("S0 --> S0 : count / n = (n + 1) % 4")
    while len(lines) < arrows:
        event, source = divmod(len(lines), states)
        lines.append(f"S{source} --> S{dice.randrange(states)} : e{event} {dice.choice(LABELS)}")
    return "\n".join(["stateDiagram-v2", "[*] --> S0", *lines])


def main() -> None:
    statecov = sys.argv[1] if len(sys.argv) > 1 else build_statecov("--release")
    for states, arrows in [(17, 55), (1000, 10000)]:
        with tempfile.TemporaryDirectory() as folder:
            files = {"src/lib.rs": "", "statecov.toml": CONFIG, "m.mmd": diagram(states, arrows)}
            package = write_package(Path(folder) / "model", files)
            start, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            output = subprocess.run([statecov, "generate", "--json"], cwd=package, check=True, capture_output=True)
            wall, cpu = time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        tests = json.loads(output.stdout)["tests"]
        steps = [step for test in tests for step in test["steps"]]
        assert len({(arrow["from"], arrow["label"]) for step in steps for arrow in step["arrows"]}) == arrows
        print(f"{states} states, {arrows} arrows: {len(tests)} tests, {len(steps)} steps, {wall:.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
