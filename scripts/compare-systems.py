#!/usr/bin/env python3
"""Measures one workspace on other toolchains and systems, and requires the report of this one.

Give the names of some systems, or none for all. It needs what toolchains.py does.
"""

import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from support import ROOT, build_statecov
from toolchains import (
    RECIPES,
    TOOLS,
    apt,
    conda,
    first_on_path,
    own_toolchain,
    run,
    rustc,
    with_target,
)

HOST = "x86_64-unknown-linux-gnu"
WINE = "/usr/lib/wine/wine64"
# One of its tests is killed.
WORKSPACE = "tests/fixtures/systems"
# The attribute is compiled by the user's Rust.
WITH_ATTRIBUTE = "examples/opc-client"


@dataclass
class System:
    """How to run statecov on it."""

    variables: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=lambda: [build_statecov()])
    folders: tuple[str, ...] = (WORKSPACE,)
    # Only on Linux is it known which test a thread works for.
    knows_tests: bool = True


def release(version: str) -> System:
    toolchain = conda(f"rust-{version}", "--no-deps", f"rust={version}", f"rust-std-{HOST}={version}")
    return System(first_on_path(toolchain), folders=(WORKSPACE, WITH_ATTRIBUTE))


def nightly() -> System:
    # Later versions of cargo have these by default.
    switches = {"CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true", "CARGO_UNSTABLE_NO_EMBED_METADATA": "true"}
    if "nightly" in subprocess.check_output(["rustup", "toolchain", "list"], text=True):
        return System(first_on_path(Path(rustc("+nightly", "--print=sysroot"))) | switches)
    print("rustup has no nightly, so the default toolchain stands in with its unstable features on")
    return System(switches | {"RUSTC_BOOTSTRAP": "1"})


def cross(target: str, packages: list[str], **settings: str) -> System:
    apt(*packages)
    prefix = f"CARGO_TARGET_{target.upper().replace('-', '_')}"
    variables = {f"{prefix}_{key.upper()}": value for key, value in settings.items()}
    return System(with_target(target) | variables, [f"--target={target}"])


def emulated(architecture: str, debian: str, qemu: str) -> System:
    packages = ["qemu-user", f"gcc-{architecture}-linux-gnu", f"libc6-dev-{debian}-cross"]
    runner = f"qemu-{qemu} -L /usr/{architecture}-linux-gnu"
    return cross(f"{architecture}-unknown-linux-gnu", packages, linker=f"{architecture}-linux-gnu-gcc", runner=runner)


@cache
def wine() -> dict[str, str]:
    apt("wine", "wine64", "gcc-mingw-w64-x86-64-win32")
    variables = {
        "WINEPREFIX": str(TOOLS / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,explorer.exe=",
    }
    if not (TOOLS / "windows-libraries").exists():
        run("wineboot", "--init", **variables)
        run(RECIPES / "windows" / "setup.sh", TOOLS / "windows-libraries", **variables)
    return variables


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def mingw() -> System:
    variables = wine()
    system = cross("x86_64-pc-windows-gnu", [], runner=WINE)
    system.variables |= variables
    system.knows_tests = False
    return system


def windows() -> System:
    """cargo-statecov.exe drives Windows' own cargo."""
    target, libraries = "x86_64-pc-windows-msvc", TOOLS / "windows-libraries"
    variables = wine() | {"CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER": "rust-lld"}
    mingws = Path("/usr/x86_64-w64-mingw32/lib")
    for name in ("shell32", "ole32", "user32", "shlwapi"):
        shutil.copy(mingws / f"lib{name}.a", libraries / f"{name}.lib")
    # The stand-in for the C library lacks some functions that the command needs.
    (libraries / "more.def").write_text("LIBRARY ucrtbase.dll\nEXPORTS\natan\npowf\ntanh\n")
    run("x86_64-w64-mingw32-dlltool", "-d", libraries / "more.def", "-l", libraries / "more.lib")
    building = variables | with_target(target) | {"LIB": str(libraries), "CARGO_PROFILE_DEV_DEBUG": "0"}
    command = ["cargo", "rustc", "--quiet", "--package=cargo-statecov", "--bin=cargo-statecov", f"--target={target}"]
    run(*command, f"--target-dir={TOOLS / 'cross'}", "--", "-Clink-arg=more.lib", **building)
    programs = conda("windows-rust", "--platform=win-64", "rust=1.93.1") / "Library" / "bin"
    variables |= {
        "WINEPATH": on_windows(programs),
        "LIB": on_windows(libraries),
        "CARGO_HOME": on_windows(TOOLS / "windows-cargo"),
    }
    return System(variables, command=[WINE, str(TOOLS / "cross" / target / "debug" / "cargo-statecov.exe")], knows_tests=False)


def windows_runtime() -> None:
    """Only compiles the part that differs most, which needs no Wine."""
    clippy = ["cargo", "clippy", "--quiet", "--target=x86_64-pc-windows-msvc", f"--target-dir={TOOLS / 'cross'}"]
    run(*clippy, "--package=statecov-runtime", "--", "-Dwarnings", **first_on_path(own_toolchain()))


def macos() -> None:
    """It can only be compiled. The runtime's tests compare its constants with Apple's headers."""
    target = "aarch64-apple-darwin"
    variables = first_on_path(own_toolchain()) | {"RUSTC_BOOTSTRAP": "1"}
    clippy = ["cargo", "clippy", "--quiet", "-Zbuild-std=std,test", f"--target={target}", f"--target-dir={TOOLS / 'cross'}"]
    run(*clippy, "--package=cargo-statecov", "--package=statecov-runtime", "--lib", "--tests", "--", "-Dwarnings", **variables)


SYSTEMS: dict[str, Callable[[], System | None]] = {
    "1.85": partial(release, "1.85"),
    "1.96": partial(release, "1.96"),
    "nightly": nightly,
    "i686": partial(emulated, "i686", "i386", "i386"),
    "aarch64": partial(emulated, "aarch64", "arm64", "aarch64"),
    "musl": partial(cross, "x86_64-unknown-linux-musl", ["musl-dev"]),
    "mingw": mingw,
    "windows": windows,
    "windows-runtime": windows_runtime,
    "macos": macos,
}


def report(system: System, folder: str) -> list[str]:
    """The lines of statecov.json, from a copy whose path has a space."""
    with tempfile.TemporaryDirectory() as work:
        copy = Path(work) / "a workspace" / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("target"))
        for manifest in copy.rglob("Cargo.toml"):
            manifest.write_text(manifest.read_text().replace('"../../macros"', f'"{ROOT / "macros"}"'))
        command = [*system.command, "statecov", "test", "--workspace", "--ignore-run-fail", *system.flags]
        inherited = {name: value for name, value in os.environ.items() if name not in ("CARGO", "CARGO_TARGET_DIR")}
        ran = subprocess.run(command, cwd=copy, env=inherited | system.variables, capture_output=True, text=True, check=False)
        if ran.returncode:
            return [f"exit code {ran.returncode}", *ran.stdout.splitlines(), *ran.stderr.splitlines()]
        text = json.dumps(json.loads((copy / "target/statecov/statecov.json").read_text()), indent=1)
    # Cargo names the folder of generated code by the toolchain and the target.
    return re.sub(r"target/statecov/\S*/out/", "OUT_DIR/", text).splitlines()


@cache
def expected(folder: str) -> list[str]:
    lines = report(System(), folder)
    if lines[0] != "{":
        sys.exit("\n".join(lines))
    totals = json.loads("".join(lines))["totals"]
    if folder == WORKSPACE and totals["transitions"] != {"covered": 4, "total": 4}:
        sys.exit(f"the tests take all four arrows, one of them just before a kill, and the report has {totals}")
    return lines


def main() -> int:
    failures = 0
    for name in sys.argv[1:] or SYSTEMS:
        system = SYSTEMS[name]()
        if system is None:
            print(f"{name}: compiles")
            continue
        for folder in system.folders:
            both = [expected(folder), report(system, folder)]
            wanted, found = ([it for it in lines if system.knows_tests or "closest_test" not in it] for lines in both)
            differences = list(difflib.unified_diff(wanted, found, lineterm=""))
            print(f"{name}: {folder}: {'DIFFERS' if differences else 'the same report'}", *differences[-60:], sep="\n", flush=True)
            failures += bool(differences)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
