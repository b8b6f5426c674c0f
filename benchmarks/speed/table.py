"""Result lines, and the tables that show them."""

import json
import math
import sys
import traceback
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from benchmarks.speed.accuracy import TOLERANCE


@dataclass(frozen=True)
class Run:
    """One solver's time. If `capped`, it was stopped then, and needs longer."""

    solver: str
    seconds: float
    violation: float | None = None
    note: str = ""
    capped: bool = False

    @property
    def is_finished(self):
        return not self.capped and math.isfinite(self.seconds)

    @property
    def is_accurate(self):
        return self.is_finished and (self.violation is None or float(self.violation) <= TOLERANCE)

    def __str__(self):
        parts = [f"{self.solver} {'over ' * self.capped}{self.seconds:.3g} s".strip()]
        if self.violation is not None:
            parts.append(f"violation {self.violation:.1e}")
        return ", ".join([*parts, self.note] if self.note else parts)


@dataclass(frozen=True)
class Line:
    job: str
    workload: str
    netpen: Run | str
    against: Run | str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def cells(self):
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        measured = str(self.netpen), str(self.against)
        return [self.job, self.workload, *measured, self.ratio, self.target, verdict]


def faster(job, workload, ours, theirs, factor):
    if theirs is None or math.isinf(theirs.seconds):
        return Line(job, workload, ours, "no peer gave a result")
    ratio = theirs.seconds / ours.seconds
    met = bool(ratio >= factor and ours.is_accurate)
    if theirs.capped and ours.is_accurate and not met:
        met = None
    shown = f"{'over ' * theirs.capped}{ratio:.3g}x faster"
    return Line(job, workload, ours, theirs, shown, f"{factor}x faster", met)


def within(job, workload, ours, baseline, factor=None):
    ratio = ours.seconds / baseline.seconds
    if factor is None:
        return Line(job, workload, ours, baseline, f"{ratio:.3g}x the time")
    met = bool(ratio <= factor and ours.is_accurate)
    return Line(job, workload, ours, baseline, f"{ratio:.3g}x the time", f"within {factor}x", met)


@dataclass
class Report:
    sections: dict[str, list[Line]] = field(default_factory=dict)
    setup: dict[str, str] = field(default_factory=dict)
    section: str = ""

    def add(self, line, section=None):
        self.sections.setdefault(section or self.section, []).append(line)
        print(" | ".join(filter(None, line.cells())), file=sys.stderr, flush=True)

    @contextmanager
    def attempt(self, job, workload):
        """A failure becomes a missed line, and the other measurements go on."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.add(Line(job, workload, f"failed: {error!r:.200}", met=False))

    def markdown(self):
        text = ["# Speed", "", *(f"- {name}: {value}" for name, value in self.setup.items())]
        for title, lines in self.sections.items():
            rows = [["Job", "Workload", "netpen", "Against", "Ratio", "Target", "Result"]]
            rows += [line.cells() for line in sorted(lines, key=_first_seen(lines))]
            columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
            padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
            rows = list(zip(*padded, strict=True))
            rows.insert(1, ["-" * len(cell) for cell in rows[0]])
            text += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
        return "\n".join(text) + "\n"

    def save(self, stem):
        stem.parent.mkdir(parents=True, exist_ok=True)
        stem.with_suffix(".md").write_text(self.markdown())
        sections = {title: list(map(asdict, lines)) for title, lines in self.sections.items()}
        stem.with_suffix(".json").write_text(json.dumps(self.setup | sections, indent=1))


def _first_seen(lines):
    """A sort key that brings each job's lines together."""
    return lambda line: [other.job for other in lines].index(line.job)
