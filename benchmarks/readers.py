"""Time netpen's readers beside PyArrow's bare parse of the same file.

    python benchmarks/readers.py

It writes a 20,000 x 1,000 expression table and a STRING-shaped file of 13 million rows, plain and
gzipped, to a temporary folder (1 GB). Each read runs in a fresh process, so that its peak memory is
its own; the time leaves out imports. netpen's result is checked against what was written.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv

GENES, SAMPLES = 20_000, 1_000
PROTEINS, LINKS = 19_700, 6_500_000
STRING_LINKS = "9606.protein.links.v12.0.txt"


def write(table, path, delimiter):
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
    for target in (path, path.with_name(path.name + ".gz")):
        with pa.output_stream(str(target)) as stream:
            stream.write((delimiter.join(table.column_names) + "\n").encode())
            csv.write_csv(table, stream, options)


def write_expression(folder):
    """Returns the sum of all values."""
    values = np.random.default_rng(0).normal(8, 2, (SAMPLES, GENES)).round(4)
    columns = {"gene": [f"GENE{number}" for number in range(GENES)]}
    columns |= {f"S{number}": row for number, row in enumerate(values)}
    write(pa.table(columns), folder / "expression.tsv", "\t")
    return values.sum()


def write_string(folder):
    """Each link twice, sorted by its first protein. Returns the scores.

    Scores fall off from 150 as STRING's do, with about 3.5% at 700 or more.
    """
    random = np.random.default_rng(0)
    pairs = np.sort(random.integers(PROTEINS, size=(int(1.05 * LINKS), 2)))
    keys = np.unique((pairs[:, 0] * PROTEINS + pairs[:, 1])[pairs[:, 0] != pairs[:, 1]])
    low, high = np.divmod(random.permutation(keys)[:LINKS], PROTEINS)
    scores = np.minimum(150 + random.exponential(164, LINKS), 999).astype(int)
    first, second = np.append(low, high), np.append(high, low)
    order = np.argsort(first, kind="stable")
    ids = pa.array([f"9606.ENSP{number:011}" for number in range(PROTEINS)])
    links = {"protein1": ids.take(first[order]), "protein2": ids.take(second[order])}
    write(
        pa.table(links | {"combined_score": np.tile(scores, 2)[order]}), folder / STRING_LINKS, " "
    )
    info = {"#string_protein_id": ids, "preferred_name": [f"GENE{n}" for n in range(PROTEINS)]}
    write(pa.table(info), folder / "9606.protein.info.v12.0.txt", "\t")
    return scores


def measure(reader, path, min_score):
    """Read once in this process, and print the seconds, the peak bytes and a figure to check."""
    from netpen import read_expression, read_network

    is_string = "links" in path
    started = time.perf_counter()
    if reader == "pyarrow":
        csv.read_csv(path, parse_options=csv.ParseOptions(delimiter=" " if is_string else "\t"))
        result = None
    elif is_string:
        result = read_network(path, min_score=int(min_score)).weights
    else:
        result = read_expression(path).to_numpy()
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, peak_bytes(), None if result is None else result.sum()]))


def peak_bytes():
    # On Linux ru_maxrss starts from the parent's peak, which wrote the files.
    if sys.platform == "linux":
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def compare(label, path, min_score, expected, repeats):
    runs = {"pyarrow": [], "netpen": []}
    for _ in range(repeats):
        for reader, results in runs.items():
            command = [sys.executable, __file__, "--measure", reader, str(path), str(min_score)]
            results.append(json.loads(subprocess.check_output(command)))
    if not all(np.isclose(total, expected, rtol=1e-10) for _, _, total in runs["netpen"]):
        raise SystemExit(f"{label}: netpen read other values than were written")
    bare, ours = (statistics.median(run[0] for run in results) for results in runs.values())
    peak = max(run[1] for run in runs["netpen"]) / 1e9
    print(f"| {label} | {bare:.2f} | {ours:.2f} | {ours / bare:.2f} | {peak:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3, help="the median of these is shown")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(*arguments.measure)
    with TemporaryDirectory() as name:
        folder = Path(name)
        total, scores = write_expression(folder), write_string(folder)
        print("| File | PyArrow (s) | netpen (s) | Ratio | Peak (GB) |\n|---|---|---|---|---|")
        for ending, packing in (("", ""), (".gz", ", gzipped")):
            path = folder / f"expression.tsv{ending}"
            compare(f"20,000 x 1,000 TSV{packing}", path, 0, total, arguments.repeats)
            for least in (700, 0):
                label = f"STRING, 13 million rows{packing}, scores from {least}"
                expected = scores[scores >= least].sum() / 1000
                compare(label, folder / (STRING_LINKS + ending), least, expected, arguments.repeats)


if __name__ == "__main__":
    main()
