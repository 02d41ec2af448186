"""What the checks and the benchmark share."""

import functools
import json
import shutil
import subprocess
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent


def cargo(folder: Path, *words: str) -> str:
    """Runs cargo, which must succeed, and gives its output."""
    return subprocess.run(["cargo", *words], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def build_statecov(*flags: str) -> str:
    """Builds the command from this checkout, and gives its path."""
    messages = cargo(ROOT, "build", "--quiet", "--package=cargo-statecov", "--message-format=json", *flags)
    return next(path for line in messages.splitlines() if (path := json.loads(line).get("executable")))


def write_package(folder: Path, files: dict[str, str], dependencies: str = "") -> Path:
    """Makes a package that is a workspace of its own."""
    manifest = f'[package]\nname = "{folder.name}"\nedition = "2024"\n[workspace]\n[dependencies]\n{dependencies}\n'
    for name, text in {"Cargo.toml": manifest, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def copy_crate(name: str, version: str, folder: Path) -> Path:
    """Copies a crate as it was published into a folder."""
    fetcher = write_package(folder / "fetcher", {"src/lib.rs": ""}, f'{name} = "={version}"')
    packages = json.loads(cargo(fetcher, "metadata", "--quiet", "--format-version=1"))["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == name)
    return Path(shutil.copytree(Path(manifest).parent, folder / name))
