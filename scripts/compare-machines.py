#!/usr/bin/env python3
"""Runs statecov on the machines of published crates, and compares its transitions with a log of the writes.

    scripts/compare-machines.py FOLDER [CRATE...]

Each crate is copied into FOLDER, where it gets only a statecov.toml. One that ships without tests of its machine is
driven by a package beside it, from drivers/. Then the copy is patched to log each write with a backtrace, whose
outermost frame in the machine's type is the event, and is run under plain cargo.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from support import build_statecov, copy_crate

DRIVERS: Path = Path(__file__).resolve().parent / "drivers"

Transitions = Counter[tuple[str, str, str]]


@dataclass(frozen=True)
class Crate:
    name: str
    # Empty for a package in drivers/.
    version: str
    type: str
    # The other keys of its [[machine]]. Without any, the file is what `init` writes.
    keys: str = ""
    # What follows the path in the driver's dependencies. None runs the crate's own unit tests.
    driver: str | None = None
    # The file with the writes, and the substitutions that log them.
    patch: tuple[str, list[tuple[str, str]]] | None = None
    # Where nothing is logged: the transitions that the protocol prescribes for the driver.
    prescribed: tuple[str, ...] = ()
    # Further flags that its tests need.
    flags: tuple[str, ...] = ()


def assignments(field: str) -> tuple[str, str]:
    return rf"\bself\.{field} = ", f"*crate::logged::place(&mut self.{field}) = "


def named(enum: str, *variants: str) -> tuple[str, str]:
    """Gives an enum without `Debug` one that shows its variant."""
    arms = "".join(f'{enum}::{it} {{ .. }} => "{it}",' for it in variants)
    body = f"fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {{ f.write_str(match self {{ {arms} }}) }}"
    return r"\Z", f"impl core::fmt::Debug for {enum} {{ {body} }}"


PROJECTED: tuple[str, str] = (r"\*this\.state = ", "*crate::logged::place(this.state) = ")
REPLACE: tuple[str, str] = (r"replace\(&mut self\.state,", "replace(&mut *crate::logged::place(&mut self.state),")
SET: tuple[str, str] = (r"(self|\$me)\s*\.state\s*\.set\(", r"crate::logged::set(&\1.state, ")
DEBUG: tuple[str, str] = (r"\nenum ", "\n#[derive(Debug)] enum ")
CRATES: list[Crate] = [
    Crate("vte", "0.15.0", "Parser", patch=("src/lib.rs", [assignments("state")])),
    Crate(
        "tungstenite", "0.30.0", "protocol::WebSocketContext",
        driver=", default-features = false }",
        patch=("src/protocol/mod.rs", [assignments("state"), REPLACE]),
    ),
    Crate(
        "html5ever", "0.40.1", "tokenizer::Tokenizer", 'state = "self.state"\ndepth = 2',
        driver="}",
        patch=("src/tokenizer/mod.rs", [SET]),
    ),
    Crate(
        "h2", "0.4.21", "proto::streams::state::State", 'state = "self.inner"\ndepth = 2',
        driver='}\nhttp = "1"\ntokio = { version = "1", features = ["rt", "io-util"] }',
        patch=("src/proto/streams/state.rs", [assignments("inner")]),
    ),
    Crate(
        "rustls", "0.23.49", "common_state::State", 'state = "type"',
        driver=', default-features = false, features = ["ring", "std"] }',
        # A TLS 1.3 handshake with a certificate and no client authentication.
        prescribed=(
            "ExpectServerHelloOrHelloRetryRequest ExpectEncryptedExtensions",
            "ExpectEncryptedExtensions ExpectCertificateOrCertReq",
            "ExpectCertificateOrCertReq client::tls13::ExpectCertificateVerify",
            "client::tls13::ExpectCertificateVerify client::tls13::ExpectFinished",
            "client::tls13::ExpectFinished client::tls13::ExpectTraffic",
            "ExpectClientHello server::tls13::ExpectFinished",
            "server::tls13::ExpectFinished server::tls13::ExpectTraffic",
        ),
    ),
    Crate(
        "failsafe", "1.3.0", "state_machine::StateMachine", 'state = "self.inner.shared.lock().state"\ndepth = 1',
        patch=("src/state_machine.rs", [assignments("state")]),
    ),
    Crate(
        "lorawan-device", "0.12.2", "mac::Mac", 'state = "self.state"\ndepth = 1',
        patch=("src/mac/mod.rs", [assignments("state"), named("State", "Joined", "Otaa", "Unjoined")]),
        flags=("--features=default-crypto",),
    ),
    Crate(
        "quinn-proto", "0.11.19", "connection::Connection", 'state = "self.state"\ndepth = 1',
        patch=("src/connection/mod.rs", [assignments("state"), named("State", "Handshake", "Established", "Closed", "Draining", "Drained")]),
    ),
    Crate("actor", "", "Actor", 'state = "self.state"', patch=("src/lib.rs", [assignments("state"), PROJECTED])),
    Crate("smoltcp", "0.14.0", "socket::tcp::Socket", prescribed=("Listen SynReceived", "SynReceived Established")),
    Crate("xml-rs", "0.8.27", "reader::lexer::Lexer", patch=("src/reader/lexer.rs", [assignments("st"), DEBUG])),
]  # fmt: skip


def run(folder: Path, *command: str, **variables: str) -> str:
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}"
    return done.stdout


def prepare(crate: Crate, root: Path) -> list[str]:
    """Makes a workspace with the crate and its driver, and gives the arguments that run its tests."""
    for old in (crate.name, "driver"):
        shutil.rmtree(root / old, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        source = copy_crate(crate.name, crate.version, Path(scratch)) if crate.version else DRIVERS / crate.name
        shutil.copytree(source, root / crate.name, copy_function=shutil.copy)
    members = [crate.name] if crate.driver is None else [crate.name, "driver"]
    profile = '[profile.dev.package."*"]\ndebug = false\n'
    (root / "Cargo.toml").write_text(f'[workspace]\nresolver = "2"\nmembers = {json.dumps(members)}\n{profile}')
    if crate.driver is not None:
        (root / "driver/src").mkdir(parents=True)
        shutil.copy(DRIVERS / f"{crate.name}.rs", root / "driver/src/lib.rs")
        dependencies = f'{crate.name} = {{ path = "../{crate.name}" {crate.driver}\n'
        (root / "driver/Cargo.toml").write_text(f'[package]\nname = "driver"\nedition = "2024"\n[dependencies]\n{dependencies}')
    if crate.name == "rustls":
        subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false"
        run(root / "driver", *f"openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem {subject}".split())
    return ["test", "--lib", "--package", members[-1], *crate.flags]


def measured(crate: Crate, root: Path, tests: list[str]) -> Transitions:
    settings = root / crate.name / "statecov.toml"
    if crate.keys:
        settings.write_text(f'[[machine]]\nname = "machine"\ntype = "{crate.type}"\n{crate.keys}\n')
    else:
        run(root, build_statecov(), "statecov", "init")
    entry = re.search(rf'^name = "(\w+)"\ntype = "{crate.type}"$', settings.read_text(), re.MULTILINE)
    assert entry, f"init did not find {crate.type}:\n{settings.read_text()}"
    (root / "summary.txt").write_text(run(root, build_statecov(), "statecov", *tests))
    report = json.loads((root / "target/statecov/statecov.json").read_text())
    lost = [it for it in report["unmeasured"] if "a write" in it["reason"]]
    assert not lost, lost
    mistakes = [it for it in report["warnings"] if "bug in statecov" in it["message"]]
    assert not mistakes, mistakes
    (machine,) = (it for it in report["machines"] if it["name"] == entry[1])
    sampled = [it for it in machine["transitions"] if it.get("sampled")]
    assert not sampled, sampled
    return Counter({(it["from"], it["event"], it["to"]): it["count"] for it in machine["transitions"]})


def state_name(debug: str, depth: int) -> str:
    """`Closed.Error` for `Closed(Error(Reset(..)))`."""
    variants = re.match(r"\w+(\([A-Z]\w*)*", debug)
    assert variants, debug
    return ".".join(variants[0].split("(")[:depth])


def logged(crate: Crate, root: Path, tests: list[str]) -> Transitions:
    assert crate.patch
    path, substitutions = root / crate.name / crate.patch[0], crate.patch[1]
    for pattern, replacement in substitutions:
        text, count = re.subn(pattern, replacement, path.read_text())
        assert count, f"{pattern} is not in {path}"
        path.write_text(text)
    with open(root / crate.name / "src/lib.rs", "a") as source:
        source.write((DRIVERS / "logged.rs").read_text())
    log = root / "writes.tsv"
    log.write_text("")
    run(root, "cargo", *tests, "--target-dir=target/statecov/build", WRITES=str(log))
    transitions: Transitions = Counter()
    for line in log.read_text().splitlines():
        *ends, stack = line.split("\t")
        depth = re.search(r"depth = (\d)", crate.keys)
        old, new = (state_name(end, int(depth[1]) if depth else 255) for end in ends)
        methods = re.findall(rf"::{crate.type}(?:<[^ ]*>)?(?: as [^ ]*>)?::(\w+)", stack)
        if old != new and methods:
            transitions[old, methods[-1], new] += 1
    return transitions


def compare(crate: Crate, root: Path) -> bool:
    root.mkdir(parents=True, exist_ok=True)
    tests = prepare(crate, root)
    found = measured(crate, root, tests)
    if crate.patch:
        expected = logged(crate, root, tests)
        faults = [f"{key}: {found[key]}, logged {expected[key]}" for key in found | expected if found[key] != expected[key]]
    else:
        faults = [f"{ends}: not found" for ends in crate.prescribed if ends not in {f"{a} {b}" for a, _, b in found}]
    print(f"{crate.name}: {len(found)} transitions, taken {found.total()} times, {len(faults)} differences", *faults, sep="\n  ")
    return bool(found) and not faults


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    chosen = [crate for crate in CRATES if crate.name in sys.argv[2:] or len(sys.argv) == 2]
    sys.exit(not all([compare(crate, Path(sys.argv[1]).resolve() / crate.name) for crate in chosen]))
