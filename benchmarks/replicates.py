"""Running methods on many replicates, resumably, and printing their means as Markdown."""

import argparse
import json
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"


@dataclass
class Runner:
    """Keeps one file of finished replicates for each study and method."""

    folder: Path
    only: list[str] | None = None
    most: int | None = None
    first_seed: int = 0

    def seeds(self, count):
        return range(self.first_seed, self.first_seed + min(count, self.most or count))

    def run(self, study, cases, make_data, methods):
        """A data frame of what each method returns for `make_data(**case)`, in every case.

        A method returns a list of rows (dicts). Rows without a "method" get the method's name.
        """
        files = {name: self.folder / study / f"{_slug(name)}.jsonl" for name in methods}
        finished = {name: _read(file) for name, file in files.items()}
        rows = []
        for number, case in enumerate(cases, 1):
            key, data = json.dumps(case), None
            for name, method in methods.items():
                if key not in finished[name] and (self.only is None or name in self.only):
                    data = make_data(**case) if data is None else data
                    began = time.process_time()
                    found = method(data)
                    seconds = time.process_time() - began
                    finished[name][key] = [{"seconds": seconds} | row for row in found]
                    _append(files[name], key, finished[name][key])
                rows += [case | {"method": name} | row for row in finished[name].get(key, [])]
            if data is not None and sys.stderr.isatty():
                print(f"\r{study}: {number} of {len(cases)}", end="", file=sys.stderr)
        return pd.DataFrame(rows)


def _slug(name):
    return re.sub(r"[^\w.]+", "-", name).strip("-")


def _read(file):
    # A line without its end was cut short by an interruption.
    lines = file.read_text().split("\n") if file.exists() else []
    return dict(json.loads(line) for line in lines if line.endswith("]]"))


def _append(file, key, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.write("\n" + json.dumps([key, rows], default=lambda number: number.item()))


def count_replicates(results):
    counts = results.groupby("method")["seed"].nunique()
    return " to ".join(map(str, sorted({counts.min(), counts.max()}))) + " replicates"


def mean_and_error(values, digits=3, sign=""):
    values = pd.Series(values).dropna()
    if values.empty:
        return ""
    error = f" ({values.sem():.{digits}f})" if len(values) > 1 else ""
    return f"{values.mean():{sign}.{digits}f}{error}"


def markdown(title, rows):
    table = pd.DataFrame(rows).fillna("").astype(str)
    lines = [map(str, table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def make_parser(name, description, sections):
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    add = parser.add_argument
    add("--sections", nargs="+", choices=list(sections), default=list(sections))
    add("--replicates", type=int, help="use at most this many seeds")
    add("--first-seed", type=int, default=0, help="the methods were tuned on 1000 and above")
    add("--methods", nargs="*", help="run only these; others are reported as far as they are kept")
    add(
        "--out",
        type=Path,
        default=RESULTS / name,
        help="holds the tables and the finished replicates; empty it after changing netpen",
    )
    return parser


def run_sections(options, sections, *arguments):
    """Print and save each section's tables. A section is a generator of Markdown."""
    runner = Runner(options.out, options.methods, options.replicates, options.first_seed)
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.sections:
        with threadpool_limits(1):
            text = "\n".join(sections[name](runner, *arguments))
        (options.out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)
