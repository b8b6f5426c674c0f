"""Build the two tables in src/netpen/data.

    python tools/build_data.py hgnc.tsv.gz string_edges.tsv

The first file has the columns symbol, previous, alias (both split by |), entrez and ensembl. The
second has the two symbols of an edge a line, below a header.
"""

import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from netpen.preprocessing.gene_names import GENE_TABLE, to_symbols


def gene_table(hgnc: pd.DataFrame) -> pd.DataFrame:
    """One row for each label that names a single gene. An earlier kind outranks a later one."""
    parts = [
        pd.DataFrame({"label": hgnc[kind].str.split("|"), "symbol": hgnc["symbol"], "kind": kind})
        for kind in ("symbol", "ensembl", "entrez", "previous", "alias")
    ]
    table = pd.concat(parts).explode("label").drop_duplicates()
    is_number = table["label"].str.isdecimal()
    table = table[~table["label"].isin(["", "NA"]) & (is_number == (table["kind"] == "entrez"))]
    table = table[table["kind"] == table.groupby("label")["kind"].transform("first")]
    table = table.drop_duplicates("label", keep=False)
    # Positions take less room than the symbols again. The approved symbols come first.
    approved = pd.Index(table["label"][table["kind"] == "symbol"])
    return table.assign(symbol=approved.get_indexer(table["symbol"]).astype("int32"))


def edge_table(edges: pd.DataFrame) -> pd.DataFrame:
    codes, nodes = pd.factorize(edges.to_numpy().ravel())
    ends = to_symbols(nodes)[codes].reshape(-1, 2)
    ends.sort(axis=1)
    return pd.DataFrame(ends, columns=["source", "target"]).sort_values(["source", "target"])


def write(table: pd.DataFrame, path: Path, **options: object) -> None:
    stored = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    parquet.write_table(stored, path, compression="zstd", compression_level=19, **options)


if __name__ == "__main__":
    hgnc, edges = (pd.read_csv(p, sep="\t", dtype=str, keep_default_na=False) for p in sys.argv[1:])
    encodings = {"label": "DELTA_BYTE_ARRAY", "symbol": "DELTA_BINARY_PACKED"}
    write(gene_table(hgnc), GENE_TABLE, use_dictionary=["kind"], column_encoding=encodings)
    write(edge_table(edges), GENE_TABLE.with_name("string.parquet"))
