"""The values printed in the papers' tables."""

from pathlib import Path

import pandas as pd


def read(name, keys):
    """Figures stay text, to keep their printed digits."""
    table = pd.read_csv(Path(__file__).with_name(f"{name}.csv"), comment="#", dtype=str)
    numbers = table.columns.intersection(["model", "setup", "modules"])
    return table.astype(dict.fromkeys(numbers, int)).set_index(keys)


def beside(measured, printed):
    return measured if printed is None else f"{measured} [{printed}]"
