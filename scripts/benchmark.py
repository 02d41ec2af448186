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
from collections.abc import Callable
from pathlib import Path

from generated import Size, generate
from support import ROOT, cargo, copy_crate, write_package
from timing import Cost, Tool, compare, cost, ours, own_peak, peer, plain

SMOLTCP_MACHINE = '[[machine]]\nname = "tcp"\ntype = "socket::tcp::Socket"\nstate = "self.state"\n'
CONSTANT = """const fn sum() -> u64 { let (mut i, mut s) = (0, 0); while i < 300_000 { s += i % 7; i += 1; } s }
const SUM: u64 = sum();
#[test]
fn it_sums() { assert_eq!(SUM, 899_997); }
"""
SUITES = {"httparse": "1.10.1", "regex-syntax": "0.8.12", "semver": "1.0.28", "unicode-normalization": "0.1.25"}


def smoltcp_crate(work: Path) -> Path:
    crate = copy_crate("smoltcp", "0.14.0", work)
    (crate / "statecov.toml").write_text(SMOLTCP_MACHINE)
    cargo(crate, "fetch", "--quiet")
    return crate


def add_statement(crate: Path) -> None:
    source, head = crate / "src/socket/tcp.rs", "pub fn abort(&mut self) {"
    source.write_text(source.read_text().replace(head, f"{head}\n        let _ = self.state;"))


def smoltcp(work: Path, rounds: int) -> None:
    crate = smoltcp_crate(work)

    def after_edit(tool: Tool) -> float:
        if tool is ours:
            add_statement(crate)
        return to_html(tool, crate)

    compare("smoltcp, from a clean target folder to HTML", "1.0", rounds, lambda tool: from_clean(tool, crate))
    compare("smoltcp, from an edit of `tcp.rs` to HTML", "0.42", rounds, after_edit)
    compare("smoltcp, the report alone", "1.0", rounds, lambda tool: cost(tool("report", "--html"), crate).wall, has_plain=False)
    print(f"smoltcp: the command's peak memory is {own_peak(ours('test', '--lib'), crate):.0f} MB")


def to_html(tool: Tool, crate: Path) -> float:
    return cost(tool("test", "--lib", "--html"), crate).wall


def from_clean(tool: Tool, crate: Path) -> float:
    shutil.rmtree(crate / "target" / {ours: "statecov", peer: "llvm-cov-target", plain: "debug"}[tool], ignore_errors=True)
    return to_html(tool, crate)


def macros(work: Path, rounds: int) -> None:
    crate = copy_crate("num-traits", "0.2.19", work)
    cargo(crate, "fetch", "--quiet")
    compare("num-traits, from a clean target folder to HTML", "1.0", rounds, lambda tool: from_clean(tool, crate))


def builds(work: Path, rounds: int) -> None:
    """What probes cost the compiler's interpreter, and what the attribute costs a plain build."""
    crate = write_package(work / "constant", {"src/lib.rs": CONSTANT})
    compare("A const loop of 300,000 rounds, to HTML", "", rounds, lambda tool: from_clean(tool, crate))

    user = write_package(work / "user", {"src/lib.rs": ""}, f"statecov.path = {json.dumps(str(ROOT / 'macros'))}")

    def own_crate() -> float:
        cargo(user, "build", "--quiet")
        cargo(user, "clean", "--quiet", "--package=statecov")
        return cost(["cargo", "build"], user).wall

    print(f"The attribute's crate takes a plain build {statistics.median(own_crate() for _ in range(rounds)):.2f} s")


def test_programs(tool: Tool, crate: Path, *flags: str) -> list[str]:
    """Builds a crate's tests under a tool, and finds them by having cargo run `echo` on each."""
    host = cargo(crate, "-vV").split("host: ")[1].split()[0]
    runner = {f"CARGO_TARGET_{host.upper().replace('-', '_')}_RUNNER": "echo PROGRAM"}
    done = subprocess.run(tool("test", "--tests", "--no-report", *flags), cwd=crate, env=os.environ | runner, capture_output=True, text=True)
    programs = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("PROGRAM")]
    return programs or sys.exit(done.stderr)


def run_tests(programs: list[str], crate: Path, *words: str, **variables: str) -> list[Cost]:
    with tempfile.TemporaryDirectory(dir=crate / "target") as data:
        variables |= {"STATECOV_DATA": data, "LLVM_PROFILE_FILE": f"{data}/%p.profraw"}
        return [cost([program, "--test-threads=1", *words], crate, **variables) for program in programs]


def cpu_time(work: str, target: str, rounds: int, crate: Path, *words: str, profile: str = "dev") -> None:
    programs = {tool: test_programs(tool, crate, f"--profile={profile}") for tool in (ours, peer, plain)}
    compare(work, target, rounds, lambda tool: sum(run.cpu for run in run_tests(programs[tool], crate, *words)))


def suites(work: Path, rounds: int) -> None:
    for name, version in SUITES.items():
        cpu_time(f"{name}'s tests, CPU time", "1.0", rounds, copy_crate(name, version, work))


def own_crate(name: str, work: Path, folder: str = "benchmark") -> Path:
    return Path(shutil.copytree(ROOT / folder / name, work / name, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target")))


def hot_loops(work: Path, rounds: int) -> None:
    lexer = own_crate("lexer", work)
    cpu_time("The lexer, a step for each line, CPU time", "0.75", rounds, lexer, "by_line")
    cpu_time("The same with `--release`", "0.75", rounds, lexer, "by_line", profile="release")
    cpu_time("The lexer, a step for each byte, CPU time", "1.0", rounds, lexer, "by_byte")
    cpu_time("An async machine on tokio, CPU time", "1.0", rounds, own_crate("actor", work))
    cpu_time("Two threads in one function, CPU time", "1.0", rounds, own_crate("threads", work))


def values(work: Path, rounds: int) -> None:
    chain = own_crate("chain", work)

    def seconds(objects: int, steps: int) -> float:
        command = ours("test", "--lib", "--save", "run")
        return statistics.median(cost(command, chain, OBJECTS=str(objects), STEPS=str(steps)).wall for _ in range(rounds))

    seconds(1, 1)
    idle = seconds(1, 1)
    for objects, steps in [(1000, 200), (10_000, 200), (10, 20_000), (10, 200_000)]:
        taken = seconds(objects, steps) - idle
        print(f"{objects:,} objects, {steps:,} steps: {taken:.2f} s, and a run of {(chain / 'run').stat().st_size:,} bytes")

    thermostat = own_crate("thermostat", work, "examples")
    for path, old, new in [("tests/day.rs", "20_000", "1_000_000"), ("src/lib.rs", "> 21.5", "> 21.5001")]:
        (thermostat / path).write_text((thermostat / path).read_text().replace(old, new))
    taken = statistics.median(cost(ours("test", "--test", "day"), thermostat, 3).wall for _ in range(rounds))
    unmeasured = json.loads((thermostat / "target/statecov/statecov.json").read_text())["unmeasured"]
    print(f"A wrong threshold among a million samples is caught in {taken:.1f} s, with {len(unmeasured)} things unmeasured")


def plant(work: Path, rounds: int) -> None:
    crate = own_crate("energy-manager", work, "examples")
    keys, command = (crate / "statecov.toml").read_text(), ours("simulate", "--mission", "long")
    for length in (9_000, 90_000):
        legs = [f"{mode} for {length // 5}s" for mode in ("Ground", "Cruise", "Hover", "Winch", "Cruise")]
        # The source alone cannot hold the bus up for so long.
        (crate / "statecov.toml").write_text(f"{keys.replace('v >= 24', 'v >= -1e9')}missions.long = {json.dumps(legs)}\n")
        megabytes = own_peak(command, crate)
        speed = length / statistics.median(cost(command, crate).wall for _ in range(rounds))
        page = (crate / "target/statecov/html/mission-Manager-long.html").stat().st_size
        print(f"A mission of {length:,} s: {speed:,.0f} times real time, {megabytes:.0f} MB, a page of {page:,} bytes", flush=True)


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
    part.__name__.replace("_", "-"): part for part in (smoltcp, macros, builds, suites, hot_loops, steps, values, plant, machine_code, scale)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Work | statecov | cargo-llvm-cov | Ratio | Spread | Target | Of plain cargo |\n| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.parts or PARTS:
            PARTS[name](Path(work), arguments.rounds)


if __name__ == "__main__":
    main()
