"""GMT files of gene sets."""

import re
from collections.abc import Mapping
from typing import Any

from netpen.errors import InputError
from netpen.io.source import FilePath, Source, reading
from netpen.preprocessing.genes import plain_id


class GeneSets(dict[str, list[str]]):
    """Each set's members by its name. `descriptions` has those that are words, not links."""

    def __init__(self, *members: Any, descriptions: Mapping[str, str] | None = None) -> None:
        super().__init__(*members)
        self.descriptions = dict(descriptions or {})


def read_gene_sets(path: FilePath) -> GeneSets:
    """Read the gene sets of a GMT file.

    Parameters
    ----------
    path : str or path
        One set a line: a name, a description and genes, separated by tabs.

    Returns
    -------
    dict
        The distinct members of each set, by the set's name.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "sets.gmt")
    >>> _ = path.write_text("P53\\tna\\tTP53\\tMDM2\\n")
    >>> read_gene_sets(path)
    {'P53': ['TP53', 'MDM2']}
    """
    with reading(path) as source:
        return read_gmt(source)


def is_gmt(source: Source) -> bool:
    if ".gmt" in map(str.lower, source.path.suffixes):
        return True
    rows = [line.rstrip().split("\t") for line in source.head]
    return all(len(row) > 2 and row[1].startswith("http") for row in rows if row != [""])


def read_gmt(source: Source) -> GeneSets:
    # Descriptions hold stray quotation marks, so quotes count only if the names have them too.
    quoted = source.opening.startswith('"')
    gene_sets = GeneSets()
    for number, cells in source.records("\t", quoted=quoted):
        name = cells[0].strip()
        if name.startswith("#"):
            continue
        if len(cells) < 2 or not name:
            raise InputError(
                f"Line {number} is not a gene set: a name, a description and genes, separated by "
                "tabs. The file may be cut short."
            )
        # Enrichr writes a weight after each gene, as in TP53,1.0.
        genes = [plain_id(re.sub(r",\d\.\d+$", "", cell.strip())) for cell in cells[2:]]
        members = list(dict.fromkeys(filter(None, genes)))
        if set(gene_sets.setdefault(name, members)) != set(members):
            raise InputError(
                f"Line {number} gives set {name!r} again, with other genes. Rename it."
            )
        if not re.fullmatch(r"(?i)https?:.*|na|", description := cells[1].strip()):
            gene_sets.descriptions[name] = description
    if not any(gene_sets.values()):
        raise InputError("It has no genes. A GMT line is a name, a description and genes.")
    return gene_sets
