"""BioGRID's tab2 and tab3 tables."""

import numpy as np
import pandas as pd
import pyarrow as pa

from netpen.errors import InputError, list_some
from netpen.io.formats.delimited import find_body
from netpen.io.formats.edge_list import number_nodes
from netpen.io.source import Source
from netpen.io.table import name_key
from netpen.network import Network
from netpen.typing import Notes

HUMAN = 9606
_COLUMNS = (
    "official_symbol_interactor_a",
    "official_symbol_interactor_b",
    "organism_id_interactor_a",
    "organism_id_interactor_b",
    "experimental_system_type",
)


def is_biogrid(source: Source) -> bool:
    return any(_COLUMNS[0] in name_key(line[:2000]) for line in source.head[:20])


def read_biogrid(source: Source, species: int | None, evidence: str) -> tuple[Network, Notes]:
    """Interactions between two genes of one species, with "physical", "genetic" or "all" evidence.

    Without a `species`, it is the one with nearly all the rows, or else human.
    """
    # The notes hold stray quotation marks, which are not quoting unless the file was saved again.
    quoted = source.opening.startswith('"') or "\t" not in source.opening
    body, notes = find_body(source, lambda row: _COLUMNS[0] in map(name_key, row), quoted=quoted)
    # tab2 has "Organism Interactor A".
    keys = [name_key(name).replace("organism_int", "organism_id_int") for name in body.names]
    if absent := [name for name in _COLUMNS if name not in keys]:
        raise InputError(f"This BioGRID table lacks the columns {list_some(absent)}.")
    table = body.read(only=[keys.index(name) for name in _COLUMNS])
    first, second = table.numbers(2), table.numbers(3)
    counts = pd.Series(first[first == second]).value_counts()
    if species is None:
        dominant = len(counts) and counts.iloc[0] >= 0.9 * counts.sum()
        species = int(counts.index[0]) if dominant else HUMAN
    in_species = (first == species) & (second == species)
    if not in_species.any():
        shown = [f"{taxon:.0f} ({count:,} rows)" for taxon, count in counts.items()]
        raise InputError(
            f"It has no interaction within species {species}. `species` may be {list_some(shown)}."
        )
    codes, kinds = pd.factorize(table.text(4))
    wanted = np.array([evidence in ("all", kind.lower()) for kind in kinds])[codes]
    named = ~(pd.Index(table.text(0)).isin(["-", ""]) | pd.Index(table.text(1)).isin(["-", ""]))
    kept = in_species & wanted & named
    if not kept.any():
        raise InputError(f"Species {species} has no {evidence} interaction. Try `evidence='all'`.")
    notes |= {
        "rows": len(table),
        "species": str(species),
        "evidence": evidence,
        "rows_of_other_species_dropped": int((~in_species).sum()),
        "rows_of_other_evidence_dropped": int((in_species & ~wanted).sum()),
        "rows_without_a_symbol_dropped": int((in_species & wanted & ~named).sum()),
    }
    ends = (column.filter(pa.array(kept)) for column in table.columns[:2])
    return Network.from_indices(*number_nodes(*ends)), notes
