#!/usr/bin/env python3
"""Samples the benchmark's work under statecov with `perf`, and prints where the time goes, for docs/performance.md."""

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from support import cargo, copy_crate, write_package
from timing import cost, ours

from benchmark import (
    CONSTANT,
    SUITES,
    add_statement,
    own_crate,
    smoltcp_crate,
    test_programs,
)

# Each column has the samples that fit its pattern and no earlier one. The last fits all.
PROCESSES: dict[str, str] = {"statecov": "cargo-statecov", "rustc and the linker": "rustc|cgu|LLVM|lld", "Cargo and the tests": ""}
REPORT: dict[str, str] = {
    "Parsing": "syn::|proc_macro2|quote::",
    "Gaps and totals": "statecov_(analysis|coverage|model|instrument)",
    "Writing": "statecov_report|maud|serde|fmt::",
    "Allocator, std and system": "",
}
PROGRAM: dict[str, str] = {
    "Writes and transitions": r"statecov.*(::see|::tell|::write|::change|Written|::Watched)",
    "Calls and steps": r"statecov.*::(machine|name|memory)::",
    "Counters and comparisons": "statecov",
    "Its own code, with inlined probes": "",
}


def shares(columns: dict[str, str], key: str, commands: list[list[str]], folder: Path) -> str:
    samples: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        record, data = f"{scratch}/perf.data", Path(scratch, "data")
        data.mkdir()
        for command in commands:
            cost(["perf", "record", "--freq=999", f"--output={record}", "--", *command], folder, STATECOV_DATA=str(data))
            listing = subprocess.run(["perf", "script", f"--input={record}", f"--fields={key}"], capture_output=True, text=True, check=True)
            for line, count in Counter(re.sub(r"\b[0-9a-f]{6,} ", "", it).strip(" ()") for it in listing.stdout.splitlines()).items():
                samples[next(name for name, pattern in columns.items() if re.search(pattern, line))] += count
    return " | ".join(f"{samples[name] / samples.total():.0%}" for name in columns)


def heading(columns: dict[str, str]) -> None:
    print(f"\n| Work | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")


def builds(work: Path) -> None:
    def row(name: str, crate: Path) -> None:
        print(f"| {name} | {shares(PROCESSES, 'comm,ip,dso', [ours('test', '--lib', '--html')], crate)} |", flush=True)

    heading(PROCESSES)
    smoltcp = smoltcp_crate(work)
    row("smoltcp, from a clean folder", smoltcp)
    add_statement(smoltcp)
    row("smoltcp, after an edit", smoltcp)
    macros = copy_crate("num-traits", "0.2.19", work)
    cargo(macros, "fetch", "--quiet")
    row("num-traits", macros)
    row("The const loop", write_package(work / "constant", {"src/lib.rs": CONSTANT}))
    heading(REPORT)
    print(f"| smoltcp, the report alone | {shares(REPORT, 'ip,sym', [ours('report', '--html')] * 5, smoltcp)} |", flush=True)


def programs(work: Path) -> None:
    def row(name: str, crate: Path, *words: str, profile: str = "dev") -> None:
        commands = [[program, "--test-threads=1", *words] for program in test_programs(ours, crate, f"--profile={profile}")]
        print(f"| {name} | {shares(PROGRAM, 'ip,sym', commands, crate)} |", flush=True)

    heading(PROGRAM)
    lexer = own_crate("lexer", work)
    row("The lexer, a step for each line", lexer, "by_line")
    row("The same with `--release`", lexer, "by_line", profile="release")
    row("The lexer, a step for each byte", lexer, "by_byte")
    row("The machine on tokio", own_crate("actor", work))
    for name, version in SUITES.items():
        row(f"{name}'s tests", copy_crate(name, version, work))


if __name__ == "__main__":
    if not shutil.which("perf"):
        raise SystemExit("perf is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        builds(Path(folder))
        programs(Path(folder))
