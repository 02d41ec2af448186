#!/usr/bin/env python3
"""Writes random decisions in C and in Rust, and compares MC/DC verdicts with those of gcc and clang.

Needs cargo-statecov, gcc and gcov 14 or later, clang, llvm-cov and llvm-profdata on PATH.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

OPERATORS = ["&&", "||"]

# For each decision, whether each of its conditions was shown to decide it.
Verdicts = list[list[bool]]


@dataclass
class Case:
    """A decision in both languages, and the inputs that it is run with."""

    rust: str
    c: str
    size: int
    inputs: list[list[bool]]


def expression(rng: random.Random, first: int, size: int, inverted: bool) -> tuple[str, str]:
    """Rust and C. In C each `!` moves to the leaves, since clang misjudges a `!` before a group."""
    negated = rng.random() < 0.2
    inverted ^= negated
    if size == 1:
        return f"{'!' * negated}v[{first}]", f"{'!' * inverted}v[{first}]"
    split = rng.randrange(1, size)
    left, right = expression(rng, first, split, inverted), expression(rng, first + split, size - split, inverted)
    operator = rng.choice([0, 1])
    in_rust, in_c = OPERATORS[operator], OPERATORS[operator ^ inverted]
    return f"{'!' * negated}({left[0]} {in_rust} {right[0]})", f"({left[1]} {in_c} {right[1]})"


def case(rng: random.Random) -> Case:
    size = rng.randint(2, 7)
    inputs = [[rng.random() < 0.5 for _ in range(size)] for _ in range(rng.randint(1, 3 * size))]
    return Case(*expression(rng, 0, size, inverted=False), size, inputs)


def write(folder: Path, cases: list[Case]) -> None:
    """Decision number n stands on line n + 1 of both files."""
    calls = [(n, json.dumps(inputs)[1:-1]) for n, it in enumerate(cases) for inputs in it.inputs]
    c = [f"int f{n}(_Bool *v) {{ if ({it.c}) return 1; return 0; }}" for n, it in enumerate(cases)]
    c += ["#include <stdbool.h>", "int main(void) {", *(f"f{n}((bool[]){{{v}}});" for n, v in calls), "}"]
    rust = [f"pub fn f{n}(v: &[bool]) -> u8 {{ if {it.rust} {{ 1 }} else {{ 0 }} }}" for n, it in enumerate(cases)]
    rust += ["#[test] fn all() {", *(f"f{n}(&[{v}]);" for n, v in calls), "}"]
    (folder / "src").mkdir()
    (folder / "main.c").write_text("\n".join(c) + "\n")
    (folder / "src/lib.rs").write_text("\n".join(rust) + "\n")
    (folder / "Cargo.toml").write_text('[workspace]\n[package]\nname = "decisions"\nedition = "2024"\n')


def run(folder: Path, command: str) -> str:
    environment = {**os.environ, "LLVM_PROFILE_FILE": "clang.profraw"}
    done = subprocess.run(command.split(), cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command}\n{done.stderr}")
    return done.stdout


def statecov(folder: Path, form: str) -> Verdicts:
    run(folder, f"cargo statecov test --lib --mcdc {form}")
    decisions = json.loads((folder / "target/statecov/statecov.json").read_text())["files"][0]["decisions"]
    return [[condition["mcdc"] for condition in it["conditions"]] for it in decisions]


def gcc(folder: Path) -> Verdicts:
    run(folder, "gcc --coverage -fcondition-coverage main.c -o main")
    run(folder, "./main")
    lines = json.loads(run(folder, "gcov --conditions --json-format --stdout main.c"))["files"][0]["lines"]
    decisions = [it for line in sorted(lines, key=lambda line: line["line_number"]) for it in line["conditions"]]
    return [
        [n not in it["not_covered_true"] + it["not_covered_false"] for n in range(it["count"] // 2)]
        for it in decisions
    ]


def clang(folder: Path) -> Verdicts:
    run(folder, "clang -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc main.c -o main")
    run(folder, "./main")
    run(folder, "llvm-profdata merge clang.profraw -o clang.profdata")
    export = json.loads(run(folder, "llvm-cov export main -instr-profile clang.profdata"))
    records = sorted(export["data"][0]["files"][0]["mcdc_records"], key=lambda record: record[0])
    return [next(field for field in record if isinstance(field, list)) for record in records]


def compare(name: str, cases: list[Case], ours: Verdicts, theirs: Verdicts) -> None:
    differing = 0
    for it, own, other in zip(cases, ours, theirs, strict=True):
        differing += sum(a != b for a, b in zip(own, other, strict=True))
        if own != other:
            print(f"{name}: {it.rust} on {[[int(v) for v in row] for row in it.inputs]}: {own} {other}", file=sys.stderr)
    print(f"{name}: {sum(it.size for it in cases)} conditions, {sum(map(sum, ours))} shown, {differing} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    cases = [case(rng) for _ in range(arguments.decisions)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write(folder, cases)
        compare("masking, gcc", cases, statecov(folder, "masking"), gcc(folder))
        compare("unique-cause, clang", cases, statecov(folder, "unique-cause"), clang(folder))


if __name__ == "__main__":
    main()
