"""A workspace of any size, for seeing how the report scales."""

from dataclasses import dataclass
from pathlib import Path

from support import write_package

FUNCTIONS_IN_FILE, FILES_IN_CRATE = 50, 50
FUNCTION = """/// Narrows a reading.
pub fn f{n}(a: u32, b: u32) -> u32 {{
    let sum = a.wrapping_add({n});
    if sum > b && b != 0 {{
        return sum / b;
    }}
    let rest = b.wrapping_sub(a);
    rest.wrapping_mul(3)
}}

"""


@dataclass
class Size:
    lines: int
    states: int
    tests: int

    def __str__(self) -> str:
        return f"{self.lines:,} lines, {self.states:,} states, {self.tests:,} tests"


def library(folder: Path) -> None:
    """25,000 lines. `run(n)` runs all of file n."""
    body = "".join(FUNCTION.format(n=n) for n in range(FUNCTIONS_IN_FILE))
    calls = "pub fn run() { " + " ".join(f"f{n}({n}, 60);" for n in range(FUNCTIONS_IN_FILE)) + " }\n"
    files = {f"src/m{n}.rs": body + calls for n in range(FILES_IN_CRATE)}
    table = ", ".join(f"m{n}::run" for n in range(FILES_IN_CRATE))
    root = "".join(f"pub mod m{n};\n" for n in range(FILES_IN_CRATE)) + f"pub fn run(n: usize) {{ [{table}][n]() }}\n"
    write_package(folder, files | {"src/lib.rs": root})
    manifest = folder / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("[workspace]", "[lib]\ntest = false"))


def generate(folder: Path, size: Size) -> Path:
    """A ring of states, each of which calls into the libraries. The tests share out the ring and the files."""
    crates = [f"part{n}" for n in range(size.lines // (10 * FUNCTIONS_IN_FILE * FILES_IN_CRATE))]
    for name in crates:
        library(folder / name)
    states = range(size.states)
    arms = "".join(
        f"            State::S{n} => {{\n                {crates[n % len(crates)]}::m{n % FILES_IN_CRATE}::f{n % 7}(1, 2);\n"
        f"                self.state = State::S{(n + 1) % size.states};\n            }}\n"
        for n in states
    )
    files = [f"{name}::run({n});" for name in crates for n in range(FILES_IN_CRATE)]
    stride = max(size.states // size.tests, 1)
    tests = "".join(
        f"#[test]\nfn t{n}() {{ let mut ring = Ring {{ state: State::S{n * stride % size.states} }}; "
        f"(0..{stride}).for_each(|_| ring.turn()); {' '.join(files[n % len(files) :: size.tests])} }}\n"
        for n in range(size.tests)
    )
    source = (
        f"pub enum State {{ {', '.join(f'S{n}' for n in states)} }}\npub struct Ring {{ state: State }}\n"
        f"impl Ring {{\n    pub fn turn(&mut self) {{\n        match self.state {{\n{arms}        }}\n    }}\n}}\n{tests}"
    )
    contents = {
        "src/lib.rs": source,
        "ring.mmd": "stateDiagram-v2\n[*] --> S0\n" + "".join(f"S{n} --> S{(n + 1) % size.states} : turn\n" for n in states),
        "statecov.toml": '[[machine]]\ntype = "Ring"\nstate = "self.state"\nspec = "ring.mmd"\n',
    }
    return write_package(folder, contents, "\n".join(f'{name}.path = "{name}"' for name in crates))
