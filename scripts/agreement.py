"""Compares statecov's report of a crate with cargo-llvm-cov's, in both directions.

It reads the source by itself, so that statecov is not the judge of what statecov may leave out.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

# A line and a column, both from 1. The column counts bytes.
Place = tuple[int, int]

COMMENT_OR_LITERAL = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|\b[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\]|[\x80-\xff]+)'""", re.DOTALL
)
TEST_ATTRIBUTE = re.compile(rb"#(!?)\[(?:(?:\w+::)*test\b|cfg\([^\]]*(?<!not\()\btest\b)")
ASSERTION = re.compile(rb"\b\w*assert\w*!")
UNREACHABLE = re.compile(rb"\b(?:\w+::)*unreachable(?:!|_unchecked)")
ARROW = re.compile(rb"=>")
PATTERN_END = re.compile(rb"\s*=\s")
CLOSURE_HEAD = re.compile(rb"(?:^|[(,=]|\bmove)\s*\|[^|]*\|")
MACRO_DEFINITION = re.compile(rb"\bmacro_rules!\s*\$?\w+\s*")


class Kind(Enum):
    """A kind of difference."""

    LINE_ARM = "shared line of an arm that neither tool saw taken, and that llvm-cov counts as covered"
    LINE_CLOSURE = "shared line of a closure that neither tool saw run, and that llvm-cov counts as covered"
    LINE_NO_REGION = "shared line of a closure that statecov did not see run, and that has no region in llvm-cov"
    LINE_THEIRS = "other shared line that only llvm-cov counts as covered"
    LINE_OURS = "shared line that only statecov counts as covered"
    MISSING_FUNCTION = "function that is unrun for llvm-cov, and in no total of statecov"
    MISSING_REGION = "region that is unrun for llvm-cov, and in no total of statecov"
    FUNCTION_RAN = "function that is unrun for llvm-cov, and that statecov saw run"
    EXCLUDED = "unrun for llvm-cov, and excluded by the crate's authors"
    ASSERTION = "unrun for llvm-cov, and inside an assertion"
    UNREACHABLE = "unrun for llvm-cov, and only leads to unreachable!()"
    ALTERNATIVE = "unrun for llvm-cov, and an alternative or a binding of a pattern"
    BRACE = "unrun for llvm-cov, and only a closing brace"
    PART = "unrun for llvm-cov, and on a line whose goals statecov counts as met"
    IN_MACRO = "unrun for statecov, in a macro's body where llvm-cov has no region"
    NO_REGION = "unrun for statecov, elsewhere that llvm-cov has no region"
    RAN = "unrun for statecov, on a line whose regions llvm-cov counts as run"


class Difference(NamedTuple):
    kind: Kind
    path: Path
    line: int
    text: str


class Span(NamedTuple):
    start: Place
    end: Place

    @property
    def lines(self) -> range:
        return range(self.start[0], self.end[0] + 1)


class Source:
    """A Rust file, with its comments and literals blanked so that its brackets match."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_bytes()
        self.code = COMMENT_OR_LITERAL.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), self.text)
        self.line_starts = [0] + [found.end() for found in re.finditer(rb"\n", self.text)] + [len(self.text)]
        self.closers: dict[int, int] = {}
        opened = []
        for bracket in re.finditer(rb"[][(){}]", self.code):
            if bracket[0] in b"([{":
                opened.append(bracket.start())
            elif opened:
                self.closers[opened.pop()] = bracket.start()

    def offset(self, place: Place) -> int:
        return self.line_starts[place[0] - 1] + place[1] - 1

    def line_at(self, offset: int) -> int:
        return self.code.count(b"\n", 0, offset) + 1

    def code_of(self, line: int) -> bytes:
        return self.code[self.line_starts[line - 1] : self.line_starts[line]]

    def difference(self, kind: Kind, line: int) -> Difference:
        text = self.text[self.line_starts[line - 1] : self.line_starts[line]]
        return Difference(kind, self.path, line, text.decode(errors="replace").strip())

    def item(self, start: int) -> range:
        """From an offset to the end of the item or statement that starts there."""
        end = start
        while end < len(self.code) and self.code[end] not in b";{}":
            end = self.closers.get(end, end) + 1
        return range(start, self.closers.get(end, end) + 1)

    def excluded_at(self, line: int) -> range:
        """What a marker on this line reaches. An inner attribute is taken to be the file's."""
        return range(len(self.code)) if self.code_of(line).startswith(b"#![") else self.item(self.offset((line, 1)))

    def calls(self, macro: re.Pattern[bytes]) -> list[range]:
        found = macro.finditer(self.code)
        return [range(call.start(), self.closers.get(call.end(), call.end()) + 1) for call in found]

    def test_items(self) -> list[range]:
        items = []
        for attribute in TEST_ATTRIBUTE.finditer(self.code):
            start = attribute.start()
            if attribute[1]:
                around = [range(opener, closer) for opener, closer in self.closers.items() if opener < start < closer]
                items.append(min(around, key=len, default=range(len(self.code))))
            else:
                items.append(self.item(start))
        return items

    def test_modules(self) -> list[Path]:
        """The files and folders of the modules that this file declares for tests."""
        is_root = self.path.name in ("lib.rs", "main.rs", "mod.rs")
        folder = self.path.parent if is_root else self.path.with_suffix("")
        paths = []
        for item in self.test_items():
            for name in re.findall(rb"\bmod (\w+);", self.code[item.start : item.stop]):
                paths += [folder / name.decode(), folder / f"{name.decode()}.rs"]
        return paths


@dataclass
class PeerFile:
    """What llvm-cov says of a file. All instantiations and expansions of a function add up."""

    lines: dict[int, bool] = field(default_factory=dict)
    # Whether each region ran, by where its function starts.
    functions: dict[Place, dict[Span, bool]] = field(default_factory=dict)


def read_peer(lcov: Path, export: Path) -> dict[Path, PeerFile]:
    files: dict[Path, PeerFile] = {}
    for record in lcov.read_text().splitlines():
        kind, _, value = record.partition(":")
        if kind == "SF":
            file = files.setdefault(Path(value).resolve(), PeerFile())
        elif kind == "DA":
            number, count = value.split(",")[:2]
            file.lines[int(number)] = int(count) > 0
    for function in json.loads(export.read_text())["data"][0]["functions"]:
        path = Path(function["filenames"][0])
        if path in files:
            regions = files[path].functions.setdefault(tuple(function["regions"][0][:2]), defaultdict(bool))
            for line, column, end_line, end_column, count, *_ in function["regions"]:
                regions[Span((line, column), (end_line, end_column))] |= count > 0
    return files


def unrun_stretches(regions: dict[Span, bool]) -> list[list[Span]]:
    """A function's unrun regions, with neighbours together: llvm-cov has one for nearly every operand."""
    stretches: list[list[Span]] = [[]]
    for span, ran in sorted(regions.items()):
        if ran:
            stretches.append([])
        # One expansion of a macro may have a region for an operand, where those that ran have only the whole.
        elif not any(regions[other] and other.start == span.start and other.end > span.end for other in regions):
            stretches[-1].append(span)
    return [stretch for stretch in stretches if stretch]


def unmet_lines(ours: dict[str, Any]) -> set[int]:
    """The lines that have a function, statement, way or condition that statecov reports as not covered."""
    sites = ours["functions"] + ours["statements"] + [way for branch in ours["branches"] for way in branch["ways"]]
    lines = {site["line"] for site in sites if site["count"] == 0}
    lines |= {int(line) for line, count in ours["lines"].items() if count == 0}
    for decision in ours["decisions"]:
        if any(condition["covered"] is False for condition in decision["conditions"]):
            lines.add(decision["line"])
    return lines


def is_unmet_else(source: Source, span: Span, ours: dict[str, Any]) -> bool:
    """llvm-cov puts an `else` that is not written on the closing brace, and statecov puts it on the `if`."""
    for opener, closer in source.closers.items():
        if source.offset(span.start) == closer:
            line = source.line_at(opener)
            nearest = max((branch["line"] for branch in ours["branches"] if branch["line"] <= line), default=0)
            ways = [way for branch in ours["branches"] if branch["line"] == nearest for way in branch["ways"]]
            return any(way["count"] == 0 for way in ways)
    return False


def is_in_unmet_closure(source: Source, span: Span, unmet: set[int]) -> bool:
    """llvm-cov starts a closure such as `|x| Point {` at its first field, and statecov at its head."""
    start = source.offset(span.start)
    around = [opener for opener, closer in source.closers.items() if opener < start < closer]
    line = source.line_at(max(around, default=0))
    return line in unmet and CLOSURE_HEAD.search(source.code_of(line)) is not None


def kind_of_line(source: Source, line: int, theirs: PeerFile) -> Kind:
    """For a line that only llvm-cov counts as covered. It does so if any part ran, even a pattern that failed."""
    for kind, head in ((Kind.LINE_ARM, ARROW), (Kind.LINE_CLOSURE, CLOSURE_HEAD)):
        if found := head.search(source.code_of(line)):
            body = (line, found.end() + 1)
            regions = [region for function in theirs.functions.values() for region in function.items()]
            first = min((span.start for span, _ in regions if span.start >= body), default=None)
            if first and not any(ran for span, ran in regions if span.start == first):
                return kind
    if CLOSURE_HEAD.search(source.code_of(line)) and not any(start[0] == line for start in theirs.functions):
        return Kind.LINE_NO_REGION
    return Kind.LINE_THEIRS


def kind_of_stretch(source: Source, first: Span, ours: dict[str, Any]) -> Kind:
    """For unrun regions in a function that ran, where statecov has no unmet goal."""
    start, end = source.offset(first.start), source.offset(first.end)
    before, after = source.code[:start].rstrip(), source.code[end:].lstrip()
    if source.code[start:end] == b"}":
        return Kind.BRACE
    if re.search(rb"[^|]\|$", before[-2:]) or re.match(rb"\|[^|]", after):
        return Kind.ALTERNATIVE
    if source.code_of(first.start[0]).lstrip().startswith(b"| "):
        return Kind.ALTERNATIVE
    for opener, closer in source.closers.items():
        if opener < start < closer and PATTERN_END.match(source.code, closer + 1):
            return Kind.ALTERNATIVE
    return Kind.PART if str(first.start[0]) in ours["lines"] else Kind.MISSING_REGION


@dataclass
class Comparison:
    shared_lines: int = 0
    # How many functions and stretches of regions llvm-cov reports as unrun, outside test code.
    unrun: int = 0
    differences: list[Difference] = field(default_factory=list)

    def count(self, *kinds: Kind) -> int:
        return sum(difference.kind in kinds for difference in self.differences)

    def add_lines(self, source: Source, ours: dict[str, Any], theirs: PeerFile) -> None:
        for number, count in ours["lines"].items():
            if (covered := theirs.lines.get(int(number))) is not None:
                self.shared_lines += 1
                if covered != (count > 0):
                    kind = kind_of_line(source, int(number), theirs) if covered else Kind.LINE_OURS
                    self.differences.append(source.difference(kind, int(number)))

    def add_their_unrun(self, source: Source, ours: dict[str, Any], theirs: PeerFile, exclusions: list[int]) -> None:
        tests, unmet = source.test_items(), unmet_lines(ours)
        left_out = {
            Kind.EXCLUDED: [source.excluded_at(line) for line in exclusions],
            Kind.ASSERTION: source.calls(ASSERTION),
            Kind.UNREACHABLE: source.calls(UNREACHABLE),
        }
        for regions in theirs.functions.values():
            for stretch in unrun_stretches(regions):
                first, last = stretch[0], max(stretch, key=lambda span: span.end)
                if any(source.offset(first.start) in item for item in tests):
                    continue
                self.unrun += 1
                if unmet.intersection(Span(first.start, last.end).lines) or is_unmet_else(source, first, ours):
                    continue
                if not any(regions.values()) and is_in_unmet_closure(source, first, unmet):
                    continue
                if any(regions.values()):
                    kind = kind_of_stretch(source, first, ours)
                elif any(function["line"] == first.start[0] for function in ours["functions"]):
                    kind = Kind.FUNCTION_RAN
                else:
                    kind = Kind.MISSING_FUNCTION
                for reason, ranges in left_out.items():
                    if any(source.offset(stretch[-1].start) in offsets for offsets in ranges):
                        kind = reason
                self.differences.append(source.difference(kind, first.start[0]))

    def add_our_unrun(self, source: Source, ours: dict[str, Any], theirs: PeerFile) -> None:
        """Ways and conditions have no counterpart: on stable Rust, llvm-cov has regions but no branches."""
        unrun: set[int] = set()
        for regions in theirs.functions.values():
            for span, ran in regions.items():
                if not ran:
                    unrun.update(span.lines)
        macros = source.calls(MACRO_DEFINITION)
        for line in sorted({site["line"] for site in ours["functions"] + ours["statements"] if site["count"] == 0}):
            if line in unrun or theirs.lines.get(line) is False:
                continue
            if line in theirs.lines:
                kind = Kind.RAN
            elif any(source.offset((line + 1, 0)) in macro for macro in macros):
                kind = Kind.IN_MACRO
            else:
                kind = Kind.NO_REGION
            self.differences.append(source.difference(kind, line))


def compare(root: Path, report: dict[str, Any], peer: dict[Path, PeerFile]) -> Comparison:
    """Compares each file of the crate at `root` that either tool reports."""
    our_files = {(root / file["path"]).resolve(): file for file in report["files"]}
    nothing: dict[str, Any] = {"lines": {}, "functions": [], "statements": [], "branches": [], "decisions": []}
    sources = {path: Source(path) for path in sorted(root.rglob("*.rs"))}
    test_modules = [module for source in sources.values() for module in source.test_modules()]
    comparison = Comparison()
    for path, source in sources.items():
        ours, theirs = our_files.get(path, nothing), peer.get(path, PeerFile())
        comparison.add_lines(source, ours, theirs)
        comparison.add_our_unrun(source, ours, theirs)
        if not any(path.is_relative_to(module) for module in test_modules):
            exclusions = [entry["line"] for entry in report["exclusions"] if root / entry["path"] == path]
            comparison.add_their_unrun(source, ours, theirs, exclusions)
    return comparison
