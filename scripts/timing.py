"""What a command costs, and how the benchmark's three tools compare."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import build_statecov


@dataclass
class Cost:
    """What a command and its children took."""

    wall: float
    cpu: float
    megabytes: float


def cost(command: list[str], folder: Path, code: int = 0, /, **variables: str) -> Cost:
    """Runs a command, which must exit with this code."""
    with tempfile.TemporaryFile() as said:
        start = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said, env=os.environ | variables)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode, wall = os.waitstatus_to_exitcode(status), time.monotonic() - start
        if child.returncode != code:
            said.seek(0)
            sys.exit(f"{command} failed in {folder}:\n{said.read().decode()[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(*words: str) -> list[str]:
    return [os.environ.get("STATECOV_TEST_BINARY") or build_statecov("--release"), "statecov", *words]


def peer(*words: str) -> list[str]:
    return ["cargo", "llvm-cov", *words]


def plain(*words: str) -> list[str]:
    return ["cargo", *(word for word in words if word not in ("--html", "--no-report"))]


Tool = Callable[..., list[str]]


def compare(work: str, target: str, rounds: int, seconds: Callable[[Tool], float], has_plain: bool = True) -> None:
    """Takes turns, so that a change in the machine's speed falls on all."""
    times = [[seconds(tool) for tool in (ours, peer, plain)[: 2 + has_plain]] for _ in range(rounds)]
    ratios = [mine / theirs for mine, theirs, *_ in times]
    mine, theirs, *_ = (statistics.median(side) for side in zip(*times))
    of_plain = f"{statistics.median(row[0] / row[2] for row in times):.1f}" if has_plain else ""
    ratio = f"**{statistics.median(ratios):.2f}** | {min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| {work} | {mine:.2f} s | {theirs:.2f} s | {ratio} | {target} | {of_plain} |", flush=True)


def own_peak(command: list[str], folder: Path, **variables: str) -> float:
    """The most megabytes that a process held, apart from its children."""
    quiet = subprocess.DEVNULL
    child, peak = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet, env=os.environ | variables), 0
    while child.poll() is None:
        lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.002)
    return peak / 1024
