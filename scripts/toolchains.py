"""Installs other toolchains, targets and emulators under target/tools.

It needs x86-64 Debian, root and micromamba. Other targets' standard libraries are built by the recipes in ../shared/targets.
"""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from support import ROOT

TOOLS = Path(os.environ.get("TOOLS", ROOT / "target" / "tools"))
RECIPES = Path(os.environ.get("SHARED", ROOT.parent / "shared")) / "targets"


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | variables, stdout=subprocess.DEVNULL)


def apt(*packages: str) -> None:
    run("apt-get", "install", "--yes", "-qq", "--no-remove", "--no-install-recommends", *packages)


def conda(name: str, *words: str) -> Path:
    if not (TOOLS / name).exists():
        run("micromamba", "create", "--yes", "--quiet", "--prefix", TOOLS / name, "--channel=conda-forge", *words)
    return TOOLS / name


def first_on_path(toolchain: Path) -> dict[str, str]:
    return {"PATH": f"{toolchain / 'bin'}:{os.environ['PATH']}"}


def rustc(*words: str) -> str:
    return subprocess.check_output(["rustc", *words], text=True).strip()


@cache
def own_toolchain() -> Path:
    """A copy of the default toolchain that can be given more targets."""
    toolchain, version = TOOLS / "toolchain", rustc("--version").split()[1]
    if not toolchain.exists():
        parts = conda("parts", "--no-deps", f"rust-src={version}", f"rust-std-x86_64-pc-windows-msvc={version}")
        shutil.copytree(rustc("--print=sysroot"), toolchain, symlinks=True, ignore=shutil.ignore_patterns("share"))
        shutil.copytree(parts / "lib", toolchain / "lib", dirs_exist_ok=True)
    return toolchain


def with_target(target: str) -> dict[str, str]:
    """The variables under which cargo can build for a target."""
    toolchain = own_toolchain()
    libraries = toolchain / "lib" / "rustlib" / target / "lib"
    if not libraries.exists():
        crates = "core" if "none" in target else "std,panic_abort,test"
        run(RECIPES / "add-target.sh", toolchain, target, crates, "s" if "none" in target else "0")
        if target.endswith("musl"):
            run("sh", RECIPES / "hosted" / "musl.sh", toolchain)
    variables = first_on_path(toolchain)
    if target.startswith("wasm32"):
        apt("wasi-libc", *([] if shutil.which("node") else ["nodejs"]))
        shutil.copytree("/usr/lib/wasm32-wasi", libraries / "self-contained", dirs_exist_ok=True)
        stubs = libraries / "stubs.o"
        source = RECIPES / "hosted" / "wasi-stubs.rs"
        run(toolchain / "bin" / "rustc", "--crate-type=lib", "--emit=obj", f"--target={target}", source, "-o", stubs)
        variables["CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS"] = f"-Clink-arg={stubs}"
    return variables


@cache
def qemu() -> Path:
    """A folder with qemu-system-arm and qemu-system-riscv32. They are unpacked, since apt might remove other packages for them."""
    folder = TOOLS / "qemu"
    programs = folder / "programs"
    if not programs.exists():
        simulate = ["apt-get", "install", "--simulate", "--no-install-recommends", "qemu-system-arm", "qemu-system-misc"]
        plan = subprocess.check_output(simulate, text=True).splitlines()
        packages = {"qemu-system-arm", "qemu-system-misc", *(it.split()[1] for it in plan if it.startswith("Inst "))}
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", "-oAPT::Sandbox::User=root", *packages], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            run("dpkg", "--extract", package, folder)
        programs.mkdir()
        libraries = f"{folder}/usr/lib/x86_64-linux-gnu:{folder}/lib/x86_64-linux-gnu"
        for name in ("qemu-system-arm", "qemu-system-riscv32"):
            (programs / name).write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{folder}/usr/bin/{name}" "$@"\n')
            (programs / name).chmod(0o755)
    return programs
