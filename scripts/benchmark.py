#!/usr/bin/env python3
"""Times statecov beside cargo-llvm-cov, and prints the tables of docs/performance.md.

Needs cargo-llvm-cov on PATH, with its LLVM tools, and an idle machine.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from generated import Size, generate
from support import ROOT, build_statecov, cargo, copy_crate, write_package

SMOLTCP_MACHINE = '[[machine]]\nname = "tcp"\ntype = "socket::tcp::Socket"\nstate = "self.state"\n'
SUITES = {"httparse": "1.10.1", "regex-syntax": "0.8.12", "semver": "1.0.28", "unicode-normalization": "0.1.25"}


@dataclass
class Cost:
    """What a command and its children took."""

    wall: float
    cpu: float
    megabytes: float


def cost(command: list[str], folder: Path, **variables: str) -> Cost:
    """Runs a command, which must succeed."""
    with tempfile.TemporaryFile() as said:
        start = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said, env=os.environ | variables)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode, wall = os.waitstatus_to_exitcode(status), time.monotonic() - start
        if child.returncode != 0:
            said.seek(0)
            sys.exit(f"{command} failed in {folder}:\n{said.read().decode()[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(*words: str) -> list[str]:
    return [os.environ.get("STATECOV_TEST_BINARY") or build_statecov("--release"), "statecov", *words]


def peer(*words: str) -> list[str]:
    return ["cargo", "llvm-cov", *words]


Tool = Callable[..., list[str]]


def compare(work: str, target: str, rounds: int, seconds: Callable[[Tool], float]) -> None:
    """Takes turns, so that a change in the machine's speed falls on both."""
    pairs = [(seconds(ours), seconds(peer)) for _ in range(rounds)]
    ratios = [mine / theirs for mine, theirs in pairs]
    mine, theirs = (statistics.median(side) for side in zip(*pairs))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| {work} | {mine:.2f} s | {theirs:.2f} s | **{statistics.median(ratios):.2f}** | {spread} | {target} |", flush=True)


def smoltcp(work: Path, rounds: int) -> None:
    crate = copy_crate("smoltcp", "0.14.0", work)
    (crate / "statecov.toml").write_text(SMOLTCP_MACHINE)
    cargo(crate, "fetch", "--quiet")
    source = crate / "src/socket/tcp.rs"

    def to_html(tool: Tool) -> float:
        return cost(tool("test", "--lib", "--html"), crate).wall

    def from_clean(tool: Tool) -> float:
        shutil.rmtree(crate / "target" / ("statecov" if tool is ours else "llvm-cov-target"), ignore_errors=True)
        return to_html(tool)

    def after_edit(tool: Tool) -> float:
        if tool is ours:
            head = "pub fn abort(&mut self) {"
            source.write_text(source.read_text().replace(head, f"{head}\n        let _ = self.state;"))
        return to_html(tool)

    compare("smoltcp, from a clean target folder to HTML", "1.1", rounds, from_clean)
    compare("smoltcp, from an edit of `tcp.rs` to HTML", "1.0", rounds, after_edit)
    compare("smoltcp, the report alone", "1.0", rounds, lambda tool: cost(tool("report", "--html"), crate).wall)
    print(f"| smoltcp, the command's peak memory | {own_peak(ours('test', '--lib'), crate):.0f} MB | | | | 300 MB |")


def own_peak(command: list[str], folder: Path, **variables: str) -> float:
    """The most megabytes that a process held, apart from its children."""
    quiet = subprocess.DEVNULL
    child, peak = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet, env=os.environ | variables), 0
    while child.poll() is None:
        lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.002)
    return peak / 1024


def test_programs(tool: Tool, crate: Path) -> list[str]:
    """Builds a crate's tests under a tool, and finds them by having cargo run `echo` on each."""
    host = cargo(crate, "-vV").split("host: ")[1].split()[0]
    runner = {f"CARGO_TARGET_{host.upper().replace('-', '_')}_RUNNER": "echo PROGRAM"}
    done = subprocess.run(tool("test", "--tests", "--no-report"), cwd=crate, env=os.environ | runner, capture_output=True, text=True)
    programs = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("PROGRAM")]
    return programs or sys.exit(done.stderr)


def run_tests(programs: list[str], crate: Path, *words: str, **variables: str) -> list[Cost]:
    with tempfile.TemporaryDirectory(dir=crate / "target") as data:
        variables |= {"STATECOV_DATA": data, "LLVM_PROFILE_FILE": f"{data}/%p.profraw"}
        return [cost([program, "--test-threads=1", *words], crate, **variables) for program in programs]


def cpu_time(work: str, target: str, rounds: int, crate: Path, *words: str) -> None:
    programs = {tool: test_programs(tool, crate) for tool in (ours, peer)}
    compare(work, target, rounds, lambda tool: sum(run.cpu for run in run_tests(programs[tool], crate, *words)))


def suites(work: Path, rounds: int) -> None:
    for name, version in SUITES.items():
        cpu_time(f"{name}'s tests, CPU time", "1.25", rounds, copy_crate(name, version, work))


def own_crate(name: str, work: Path) -> Path:
    return Path(shutil.copytree(ROOT / "benchmark" / name, work / name, dirs_exist_ok=True))


def hot_loops(work: Path, rounds: int) -> None:
    cpu_time("The lexer, a step for each line, CPU time", "2.0", rounds, own_crate("lexer", work), "by_line")
    cpu_time("The lexer, a step for each byte, CPU time", "2.0", rounds, own_crate("lexer", work), "by_byte")
    cpu_time("Two threads in one function, CPU time", "1.0", rounds, own_crate("threads", work))


def steps(work: Path, _: int) -> None:
    crate = own_crate("lexer", work)
    (program,) = test_programs(ours, crate)
    for lines in (50_000, 500_000):
        with tempfile.TemporaryDirectory() as data:
            megabytes = own_peak([program, "by_byte"], crate, STATECOV_DATA=data, LINES=str(lines))
            size = sum(file.stat().st_size for file in Path(data).iterdir())
        print(f"{36 * lines:,} steps: {megabytes:.1f} MB of memory, {size:,} bytes of data")


def scale(work: Path, rounds: int) -> None:
    def report(size: Size) -> float:
        crate = generate(work / "generated", size)
        cost(ours("test", "--workspace", "--lib", "--no-report"), crate, CARGO_PROFILE_DEV_DEBUG="0", CARGO_INCREMENTAL="0")
        runs = [cost(ours("report"), crate) for _ in range(rounds)]
        seconds = statistics.median(run.wall for run in runs)
        print(f"{size}: the report takes {seconds:.2f} s and {runs[0].megabytes:.0f} MB", flush=True)
        shutil.rmtree(crate)
        return seconds

    base = report(Size(lines=50_000, states=100, tests=100))
    for name, size in [("source", Size(500_000, 100, 100)), ("states", Size(50_000, 1000, 100)), ("tests", Size(50_000, 100, 1000))]:
        print(f"  ten times the {name}: {report(size) / base:.1f} times as long; the target is 12")
    report(Size(500_000, 1000, 1000))


def machine_code(work: Path, _: int) -> None:
    """The attribute's line is blank in the other build, so that panics name the same lines."""
    source = (ROOT / "benchmark/lexer/src/lib.rs").read_text()
    crate = write_package(work / "plain", {}, f"statecov.path = {json.dumps(str(ROOT / 'macros'))}")
    listings = set()
    for attribute in ("", "#[statecov::machine(state = self.mode)]"):
        (crate / "src").mkdir(exist_ok=True)
        (crate / "src/lib.rs").write_text(source.replace("impl Lexer {", f"{attribute}\nimpl Lexer {{"))
        cargo(crate, "rustc", "--quiet", "--release", "--", "--emit=asm=plain.s")
        # An expanded impl gets another number among its module's, and so its symbols get other hashes.
        listings.add(re.sub(r"17h[0-9a-f]{16}E", "E", (crate / "plain.s").read_text()))
    print("A plain build's assembly with and without the attribute:", "the same" if len(listings) == 1 else "DIFFERENT")


PARTS: dict[str, Callable[[Path, int], None]] = {
    part.__name__.replace("_", "-"): part for part in (smoltcp, suites, hot_loops, steps, machine_code, scale)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Work | statecov | cargo-llvm-cov | Ratio | Spread | Target |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.parts or PARTS:
            PARTS[name](Path(work), arguments.rounds)


if __name__ == "__main__":
    main()
