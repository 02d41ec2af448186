#!/usr/bin/env python3
"""Runs crates from crates.io under cargo, cargo-llvm-cov and statecov, and prints the table of docs/crates.md.

Needs cargo-statecov and cargo-llvm-cov on PATH. The peers' results are kept in the work folder.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from support import copy_crate

CRATES = {
    "anyhow@1.0.105": "unsafe, macros",
    "arrayvec@0.7.9": "no_std, unsafe",
    "async-channel@2.5.0": "async",
    "async-lock@3.5.0": "async, unsafe",
    "bitflags@2.13.2": "macros, const fn",
    "bytes@1.12.2": "unsafe",
    "either@1.19.0": "no_std, macros",
    "fixedbitset@0.5.9": "SIMD",
    "fnv@1.0.7": "no_std",
    "glob@0.3.4": "file system",
    "heapless@0.9.4": "no_std, const fn",
    "httparse@1.10.1": "SIMD, macros",
    "indexmap@2.15.0": "generics",
    "itoa@1.0.19": "no_std, macros",
    "regex-syntax@0.8.12": "parser",
    "scopeguard@1.2.0": "no_std, panics",
    "semver@1.0.28": "parser, unsafe",
    "shlex@2.0.1": "parser",
    "slab@0.4.12": "collection",
    "smallvec@1.16.7": "unsafe",
    "strsim@0.11.1": "floats",
}
TESTS = ["--tests", "--no-fail-fast"]
AGREEMENT, UNMEASURED = 99.0, 0.1

Line = tuple[str, int]


@dataclass
class Result:
    """What became of one crate."""

    tests: int
    same_results: bool
    sites: int
    dropped: int
    macros: int
    shared: int
    # Each with whether statecov counts it as covered.
    disagreements: dict[Line, bool]

    @property
    def agreement(self) -> float:
        return 100 - 100 * len(self.disagreements) / self.shared

    @property
    def passes(self) -> bool:
        return self.same_results and self.agreement >= AGREEMENT and 100 * self.dropped / self.sites < UNMEASURED


def cargo(folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["cargo", *words], cwd=folder, capture_output=True, text=True, errors="replace")


def fetch(crate: str, folder: Path) -> None:
    """Copies a published crate, without its benchmarks' dependencies, which take most of the build."""
    name, version = crate.split("@")
    with tempfile.TemporaryDirectory() as temporary:
        shutil.copytree(copy_crate(name, version, Path(temporary)), folder, ignore=shutil.ignore_patterns("Cargo.lock"))
    code = "".join(path.read_text() for part in ("src", "tests") for path in (folder / part).rglob("*.rs"))
    for dependency in tomllib.loads((folder / "Cargo.toml").read_text()).get("dev-dependencies", {}):
        if not re.search(rf"\b{dependency.replace('-', '_')}\b", code):
            cargo(folder, "remove", "--dev", dependency)


def outcomes(log: str) -> Counter[tuple[str, str]]:
    return Counter(re.findall(r"^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", log, re.MULTILINE))


def covered_lines(lcov: Path, root: Path) -> dict[Line, bool]:
    lines: dict[Line, bool] = {}
    path = ""
    for record in lcov.read_text().splitlines():
        kind, _, value = record.partition(":")
        if kind == "SF":
            path = str((root / value).resolve())
        elif kind == "DA":
            number, count = value.split(",")[:2]
            lines[path, int(number)] = int(count) > 0
    return lines


def run_peers(folder: Path) -> None:
    plain, peer = folder / "plain.log", folder / "peer.info"
    if not plain.exists():
        plain.write_text(cargo(folder, "test", *TESTS).stdout)
    if not peer.exists():
        run = cargo(folder, "llvm-cov", "--tests", "--ignore-run-fail", "--lcov", "--output-path", str(peer))
        if not peer.exists():
            sys.exit(run.stderr)


def measure(folder: Path) -> Result:
    reports = folder / "target/statecov"
    (reports / "statecov.json").unlink(missing_ok=True)
    run = cargo(folder, "statecov", "test", *TESTS)
    (folder / "statecov.log").write_text(run.stdout + run.stderr)
    if not (reports / "statecov.json").exists():
        sys.exit(run.stderr)
    report = json.loads((reports / "statecov.json").read_text())
    expected = outcomes((folder / "plain.log").read_text())
    ours, theirs = covered_lines(reports / "lcov.info", folder), covered_lines(folder / "peer.info", folder)
    shared = sorted(ours.keys() & theirs.keys())
    macros = sum("macro `" in gap["reason"] for gap in report["unmeasured"])
    return Result(
        tests=expected.total(),
        same_results=bool(expected) and outcomes(run.stdout) == expected,
        sites=sum(report["totals"][it]["total"] for it in ("statements", "functions", "branches", "conditions")),
        dropped=len(report["unmeasured"]) - macros,
        macros=macros,
        shared=len(shared),
        disagreements={line: ours[line] for line in shared if ours[line] != theirs[line]},
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to unpack and build, outside any workspace")
    parser.add_argument("names", nargs="*", help="only these crates")
    arguments = parser.parse_args()
    print("| Crate | Edition | Style | Tests | Same results | Sites | Unmeasured | Macros | Shared lines | Differ | Agree |")
    print("| --- | --- | --- | ---: | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    all_pass = True
    for crate, style in CRATES.items():
        if arguments.names and crate.split("@")[0] not in arguments.names:
            continue
        folder = arguments.folder.resolve() / crate.replace("@", "-")
        if not folder.exists():
            fetch(crate, folder)
        run_peers(folder)
        result = measure(folder)
        edition = tomllib.loads((folder / "Cargo.toml").read_text())["package"].get("edition", "2015")
        print(
            f"| {crate.replace('@', ' ')} | {edition} | {style} | {result.tests:,} "
            f"| {'yes' if result.same_results else 'NO'} | {result.sites:,} | {result.dropped} | {result.macros} "
            f"| {result.shared:,} | {len(result.disagreements)} | {result.agreement:.2f}% |",
            flush=True,
        )
        for (path, number), covered in result.disagreements.items():
            text = Path(path).read_text().splitlines()[number - 1].strip()
            print(f"{path}:{number}: covered only by {'statecov' if covered else 'llvm-cov'}: {text}", file=sys.stderr)
        all_pass &= result.passes
    return 0 if all_pass else 1


if __name__ == "__main__":
    sys.exit(main())
