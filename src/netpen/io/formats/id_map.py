"""Tables that give the gene of each probe, Ensembl or Entrez id."""

import re

from netpen.errors import InputError, list_some
from netpen.io.formats.geo import between_markers
from netpen.io.formats.tables import read_table
from netpen.io.measurements import SYMBOL_NAME, may_be_values
from netpen.io.source import FilePath, reading
from netpen.io.table import Table, name_key
from netpen.preprocessing.genes import plain_id

_NO_GENE = {"", "-", "--", "---", "NA", "N/A", "#N/A", "null"}
_PROBE_NAME = re.compile(r"probe(_?set)?(_?id)?s?|id_ref")


def read_id_map(path: FilePath) -> dict[str, str | None]:
    """Read the gene of each probe or other id.

    Parameters
    ----------
    path : str or path
        Two columns, id and gene, or a wider table such as a GEO platform's, with the id first and
        a column of symbols.

    Returns
    -------
    dict
        None for an id that stands for several genes. Ensembl ids lose their version.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "probes.csv")
    >>> _ = path.write_text("probe,gene\\n1_at,TP53\\n2_at,HSPA6 /// HSPA7\\n")
    >>> read_id_map(path)
    {'1_at': 'TP53', '2_at': None}
    """
    with reading(path) as source:
        if source.is_text and source.opening.startswith(("^", "!")):
            source = between_markers(source, "platform_table") or source
        table = read_table(source, is_header=lambda row: not all(map(may_be_values, row)))
        id_column, gene_column = _find_columns(table)
        is_assignment = name_key(table.names[gene_column]) == "gene_assignment"
        genes_of: dict[str, set[str]] = {}
        for label, cell in zip(table.text(id_column), table.text(gene_column), strict=True):
            genes = cell.split("///")
            if is_assignment:  # accession // symbol // description // ...
                genes = [part for gene in genes for part in gene.split("//")[1:2]]
            if label and (found := {plain_id(gene.strip()) for gene in genes} - _NO_GENE):
                genes_of.setdefault(plain_id(label), set()).update(found)
        if not genes_of:
            raise InputError(f"Column {gene_column + 1} names no genes.")
    return {label: genes.pop() if len(genes) == 1 else None for label, genes in genes_of.items()}


def _find_columns(table: Table) -> tuple[int, int]:
    keys = [name_key(name) for name in table.names]
    symbols = [at for at, key in enumerate(keys) if SYMBOL_NAME.fullmatch(key)]
    symbols.sort(key=lambda at: "symbol" not in keys[at])
    symbols += [at for at, key in enumerate(keys) if key == "gene_assignment"]
    probes = [at for at, key in enumerate(keys) if _PROBE_NAME.fullmatch(key)]
    if probes or len(keys) > 2:
        symbols += [at for at, key in enumerate(keys) if key == "gene"]
    if symbols and len(keys) > 1:
        # R's write.csv puts nameless row numbers first.
        others = [at for at in range(len(keys)) if at != symbols[0]]
        numbered = len(others) > 1 and not keys[0] and table.text(0)[0] in ("0", "1")
        named = [*probes, *(at for at in others if keys[at] == "id")]
        return (named or others[numbered:])[0], symbols[0]
    if len(keys) != 2:
        raise InputError(
            "An id map needs two columns, id and gene, or a column named 'Gene Symbol'. Its "
            f"columns are {list_some(map(repr, table.names), 20)}."
        )
    return 0, 1
