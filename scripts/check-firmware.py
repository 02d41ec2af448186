#!/usr/bin/env python3
"""Measures firmware under qemu. With `--all`: on more processors, against the host on smoltcp, on wasm, and its size.

It needs what toolchains.py does, and installs qemu.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from support import ROOT, build_statecov, copy_crate
from toolchains import RECIPES, qemu, with_target

THUMBV7M = "thumbv7m-none-eabi"
WASI = "wasm32-wasip1"
FIXED_FLASH = 4096
FIXED_RAM = 256
Json = dict[str, Any]


class Project:
    """A copy of a folder, and the target that it is built for."""

    def __init__(self, source: Path, work: Path, target: str = THUMBV7M) -> None:
        self.folder = work / source.name
        shutil.copytree(source, self.folder, ignore=shutil.ignore_patterns("target"), copy_function=shutil.copyfile)
        self.target = f"--target={target}"
        self.variables = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
        self.variables |= with_target(target)
        self.variables["PATH"] = f"{qemu()}:{self.variables['PATH']}"

    def run(self, *command: str | Path, exits: int = 0) -> bytes:
        ran = subprocess.run(
            command, cwd=self.folder, env=self.variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        if ran.returncode != exits:
            sys.exit(f"{ran.stdout.decode(errors='replace')}\n{command} gave {ran.returncode}, not {exits}")
        return ran.stdout

    def statecov(self, *words: str, exits: int = 0) -> str:
        return self.run(build_statecov(), "statecov", *words, exits=exits).decode(errors="replace")

    def add(self, path: str, text: str) -> None:
        with open(self.folder / path, "a", encoding="utf-8") as file:
            file.write(text)

    def report(self) -> Json:
        report: Json = json.loads((self.folder / "target/statecov/statecov.json").read_text())
        return report

    def machine(self, name: str) -> Json:
        machines: list[Json] = self.report()["machines"]
        return next(it for it in machines if it["name"] == name)

    def line(self, path: str, text: str) -> int:
        return next(at for at, line in enumerate((self.folder / path).read_text().splitlines(), 1) if text in line)


def board(work: Path, target: str = THUMBV7M) -> Project:
    return Project(ROOT / "tests/fixtures/board", work, target)


def steps(entries: list[Json]) -> list[str]:
    return sorted(f"{it['from']} {it['event']} {it['to']}" for it in entries)


def share(machine: Json, metric: str) -> tuple[int, int]:
    return machine["totals"][metric]["covered"], machine["totals"][metric]["total"]


def valve(work: Path) -> None:
    """Its linker script has no place for variables."""
    project = Project(RECIPES / "valve", work)
    for profile in ("dev", "release"):
        project.statecov("run", project.target, f"--profile={profile}", exits=3)
        machine = project.machine("Valve")
        assert (share(machine, "states"), share(machine, "transitions")) == ((3, 3), (2, 3))
        assert steps(machine["violations"]) == ["Fault open Open"]


def check_gate(project: Project) -> None:
    machine = project.machine("Gate")
    assert steps(machine["transitions"]) == ["Closed open Open", "Fault open Open", "Open jam Fault"]
    assert steps(machine["violations"]) == ["Fault open Open"]
    main = next(it for it in project.report()["files"] if it["path"] == "gate/src/main.rs")
    assert main["lines"][str(project.line("gate/src/main.rs", "// repeated"))] == 1000


def processor(target: str, work: Path) -> None:
    project = board(work, target)
    for profile in ("dev", "release"):
        assert "@sc:" not in project.statecov("run", "--bin=gate", project.target, f"--profile={profile}", exits=3)
        check_gate(project)


def endings(work: Path) -> None:
    """A panic, a hard fault and a hang each take one arrow first, and an async step takes the last."""
    project = board(work)
    said = project.statecov("test", "--tests", "--no-fail-fast", project.target, exits=101)
    assert "3 targets failed" in said
    machine = project.machine("Gate")
    assert share(machine, "transitions") == (4, 4)
    mended = project.line("gate/src/lib.rs", "// mended")
    assert [it["name"] for it in machine["states"] if mended in it["lines"].get("gate/src/lib.rs", [])] == ["Fault"]


def console(project: Project) -> bytes:
    """What a rig would capture of the program that statecov has built."""
    runner = (project.folder / ".cargo/config.toml").read_text().split('"')[1].split()
    return project.run(*runner, f"target/statecov/build/{THUMBV7M}/debug/gate")


def logs(work: Path) -> None:
    project = board(work)
    project.add("gate/statecov.toml", '[target]\ntransport = "board::write"\n')
    project.statecov("run", "--bin=gate", project.target, exits=3)
    lines = console(project).splitlines(keepends=True)
    assert lines[0].endswith(b"\r\n")

    def report(kept: list[bytes], exits: int) -> str:
        (project.folder / "uart.txt").write_bytes(b"".join(kept))
        return project.statecov("report", "--log=uart.txt", exits=exits)

    report([b"\xff\xfeBoot 1.0\r\n", *(b"[12:00] " + it + b"noise\r\n" for it in lines)], exits=3)
    check_gate(project)
    assert "uart.txt:3" in report([*lines[:2], lines[2][:12] + b"\r\n", *lines[3:]], exits=2)
    assert "records are missing" in report(lines[:2] + lines[3:], exits=2)
    assert "start are missing" in report(lines[1:], exits=2)
    assert "no record" in report([b"Boot\n"], exits=2)
    library = project.folder / "gate/src/lib.rs"
    library.write_text(library.read_text().replace("!= State::Open", "== State::Closed"))
    project.statecov("run", "--bin=gate", project.target)
    assert "another build" in report(lines, exits=2)


def memory(work: Path) -> None:
    project = board(work)
    project.add("gate/statecov.toml", '[target]\ntransport = "memory"\nram = "16KiB"\n')
    assert "no record" in project.statecov("run", "--bin=gate", project.target, exits=2)
    # The machine has no debugger, so qemu's monitor dumps the symbol.
    program = f"target/statecov/build/{THUMBV7M}/debug/gate"
    for ram, exits in (("16KiB", 3), ("512B", 2)):
        config = project.folder / "gate/statecov.toml"
        config.write_text(config.read_text().replace("16KiB", ram))
        main = project.folder / "gate/src/main.rs"
        main.write_text(main.read_text().replace("board::exit(0)", "loop {}"))
        project.variables["CARGO_TARGET_THUMBV7M_NONE_EABI_RUNNER"] = "true"
        project.statecov("run", "--bin=gate", project.target, exits=2)
        symbols = project.run("nm", "--print-size", program).decode().splitlines()
        address, size, *_ = next(it for it in symbols if it.endswith("STATECOV_LOG")).split()
        monitor = f"(sleep 1; echo memsave 0x{address} 0x{size} log.bin; echo quit)"
        project.run("sh", "-c", f"{monitor} | qemu-system-arm -M mps2-an385 -display none -serial none -monitor stdio -kernel {program}")
        said = project.statecov("report", "--log=log.bin", exits=exits)
        if exits == 3:
            check_gate(project)
        else:
            assert "the log in memory is full" in said


def example(work: Path) -> None:
    """An interrupt steps the lamp during a step of the conveyor, and a test on the host takes the last arrow."""
    project = Project(ROOT / "examples/firmware", work)
    project.add("src/lib.rs", "pub fn spare() {}\n#[test] fn calls() { spare() }\n")
    assert "Probes take flash from " in project.statecov("run", project.target)
    assert not any("only_on_host" in it for it in project.report()["files"])
    conveyor, lamp = project.machine("Conveyor"), project.machine("Lamp")
    assert steps(lamp["transitions"]) == ["Dark tick Lit", "Lit tick Dark"]
    tick = project.line("src/lib.rs", "self.is_lit.store")
    assert not any(tick in it["lines"].get("src/lib.rs", []) for it in conveyor["states"])
    assert share(conveyor, "transitions") == (3, 4)
    project.statecov("test", "--lib", "--no-clean", "--fail-under-transitions=100")
    library = next(it for it in project.report()["files"] if it["path"] == "src/lib.rs")
    assert library["only_on_host"] == [project.line("src/lib.rs", "fn spare")]


def figures(report: Json) -> Json:
    """All but the names of tests and the stacks, which a target lacks, and the sizes, which the host does."""
    kept: Json = json.loads(json.dumps(report), object_hook=lambda it: {k: v for k, v in it.items() if k not in ("closest_test", "stack", "costs")})
    return kept


def smoltcp_project(work: Path) -> Project:
    project = board(work)
    crate = copy_crate("smoltcp", "0.12.0", work)
    shutil.move(crate, project.folder / "smoltcp")
    project.add("smoltcp/statecov.toml", '[[machine]]\ntype = "socket::tcp::Socket"\nstate = "self.state"\n')
    shutil.rmtree(project.folder / "gate")
    files = {
        "Cargo.toml": '[package]\nname = "gate"\nedition = "2024"\n[target.\'cfg(target_os = "none")\'.dependencies]\nboard.path = "../board"\n'
        '[dependencies]\nsmoltcp = { path = "../smoltcp", default-features = false, features = ["medium-ip", "proto-ipv4", "socket-tcp"] }\n',
        "src/lib.rs": (ROOT / "scripts/drivers/smoltcp-loopback.rs").read_text() + "#[test] fn drives() { drive() }",
        "src/main.rs": '#![no_std] #![no_main] board::start!(main); extern "C" fn main() -> ! { gate::drive(); board::exit(0) }',
    }
    for name, text in files.items():
        (project.folder / "gate" / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / "gate" / name).write_text(text)
    config = project.folder / ".cargo/config.toml"
    config.write_text(config.read_text().replace("timeout 5", "timeout 300"))
    return project


def smoltcp(work: Path) -> None:
    project = smoltcp_project(work)
    only = ["--package=gate", "--exclude-from-report=gate", "--exclude-from-report=board"]
    project.statecov("test", "--lib", *only)
    on_host = figures(project.report())
    project.statecov("run", project.target, *only)
    assert len(project.machine("Socket")["transitions"]) >= 11
    assert figures(project.report()) == on_host


def wasm(work: Path) -> None:
    for name in ("turnstile", "bridge"):
        project = Project(ROOT / "examples" / name, work, WASI)
        project.variables["CARGO_TARGET_WASM32_WASIP1_RUNNER"] = f"node --no-warnings {RECIPES / 'hosted/wasi.mjs'}"
        project.statecov("test", "--lib", "--tests")
        on_host = figures(project.report())
        project.statecov("test", "--lib", "--tests", project.target)
        assert figures(project.report()) == on_host


def sizes(project: Project, metrics: str, exits: int) -> tuple[int, int, int]:
    """The flash without probes and with, and the RAM that they add. binutils must find what the report says."""
    project.run("cargo", "build", "--release", "--package=gate", project.target)
    project.statecov("run", "--release", "--package=gate", project.target, f"--metrics={metrics}", exits=exits)
    found = {}
    for name, folder in (("plain", "target"), ("probed", "target/statecov/build")):
        text, data, bss, *_ = project.run("size", f"{folder}/{THUMBV7M}/release/gate").split()[6:]
        found[name] = {"flash": int(text) + int(data), "ram": int(data) + int(bss)}
    assert project.report()["costs"] == {f"gate (bin, {THUMBV7M})": found}
    return found["plain"]["flash"], found["probed"]["flash"], found["probed"]["ram"] - found["plain"]["ram"]


def lines_of(report: Json) -> list[Json]:
    in_states = [state["lines"] for machine in report["machines"] for state in machine["states"]]
    return [it["lines"] for it in report["files"]] + in_states


def print_sizes(name: str, project: Project, exits: int = 0) -> int:
    """Gives the most flash that is added. Fewer metrics must not change the count of any line."""
    cells, lines = [], []
    for metrics in ("lines", "branches", "all"):
        plain, probed, ram = sizes(project, metrics, exits)
        assert ram <= FIXED_RAM
        cells.append(f"+{probed - plain:,}")
        lines.append(lines_of(project.report()))
    assert lines[0] == lines[1] == lines[2]
    print(f"| {name} | {plain:,} | {' | '.join(cells)} | {ram} |")
    return probed - plain


def size(work: Path) -> None:
    print("| Program | Plain flash | `lines` | `branches` | `all` | RAM added |\n|" + " --- |" + " ---: |" * 5)
    gate, sockets = board(work / "gate"), smoltcp_project(work / "smoltcp")
    assert print_sizes("A gate, with its machine", gate, exits=3) <= FIXED_FLASH
    (gate.folder / "gate/statecov.toml").unlink()
    print_sizes("A gate, with no machine", gate)
    print_sizes("smoltcp, with its machine", sockets)
    (sockets.folder / "smoltcp/statecov.toml").unlink()
    print_sizes("smoltcp, with no machine", sockets)


QUICK: dict[str, Callable[[Path], None]] = {"valve": valve, "endings": endings, "logs": logs, "memory": memory, "example": example}
SLOW: dict[str, Callable[[Path], None]] = {
    "thumbv6m": partial(processor, "thumbv6m-none-eabi"),
    "riscv32": partial(processor, "riscv32imac-unknown-none-elf"),
    "smoltcp": smoltcp,
    "wasm": wasm,
    "size": size,
}


def main() -> None:
    checks = QUICK | SLOW
    for name in checks if "--all" in sys.argv else sys.argv[1:] or QUICK:
        with tempfile.TemporaryDirectory() as work:
            checks[name](Path(work))
        print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main()
