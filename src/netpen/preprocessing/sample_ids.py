"""When two spellings of an id mean one sample, TCGA barcodes included."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from netpen.typing import Array

# Matched against `name_key`.
SAMPLE_NAME = re.compile(
    r"_?(bcr_)?(sample|patient|subject|case|participant|donor|cell_line|submitter)"
    r"(_?(id|identifier|name|barcode|submitter_id))?|id|barcode|geo_accession"
)
_BARCODE = re.compile(
    r"TCGA[-._](\w\w)[-._]([A-Z0-9]{4})(?:[-._](\d\d)(?:[-._](1\d)|[A-Z]?(?:[-._].*)?))?",
    re.IGNORECASE,
)
_PRIMARY_TYPES = (1, 3, 9)


class Barcode(NamedTuple):
    """A TCGA patient and, unless the barcode stops there, the code of the sample's type."""

    patient: str
    sample_type: int | None

    @property
    def is_normal(self) -> bool:
        """Codes 10 to 19 are normal tissue and 20 to 29 are controls."""
        return self.sample_type is not None and 10 <= self.sample_type < 30

    @property
    def preference(self) -> int:
        """Lowest for a primary tumour, then in the order of the codes."""
        return 0 if self.sample_type in _PRIMARY_TYPES else self.sample_type or 0


def parse_barcode(sample: str) -> Barcode | None:
    found = _BARCODE.fullmatch(sample)
    if not found:
        return None
    # Old cBioPortal files write a normal sample as the tumour's id followed by -11.
    code = found[4] or found[3]
    return Barcode(f"TCGA-{found[1]}-{found[2]}".upper(), int(code) if code else None)


def share_of_portal_ids(labels: Sequence[str] | Array) -> float:
    """The share of the first labels that are TCGA's or GEO's names of samples."""
    first = labels[:50]
    return sum(portal_patient(label) is not None for label in first) / max(len(first), 1)


def portal_patient(label: str) -> str | None:
    """What a TCGA or GEO id says of whose sample it is. It means the same in every file."""
    if barcode := parse_barcode(label):
        return barcode.patient
    return label if re.fullmatch(r"GSM\d+", label) else None


def match_samples(samples: Collection[str], ids: Collection[str]) -> list[str | None]:
    """For each sample, the one of `ids` that means it or its TCGA patient, or None."""
    known, exact = set(ids) - {""}, set(samples)
    by_spelling: dict[str, list[str]] = defaultdict(list)
    by_patient: dict[str, list[tuple[Barcode, str]]] = defaultdict(list)
    for label in known:
        if label not in exact:
            by_spelling[_spelling(label)].append(label)
        if barcode := parse_barcode(label):
            by_patient[barcode.patient].append((barcode, label))
    spellings = {sample: _spelling(sample) for sample in exact - known}
    claims = Counter(spellings.values())

    def match(sample: str) -> str | None:
        if sample in known:
            return sample
        alike = by_spelling.get(spellings[sample], [])
        if len(alike) == 1 and claims[spellings[sample]] == 1:
            return alike[0]
        barcode = parse_barcode(sample)
        return _match_barcode(barcode, by_patient[barcode.patient]) if barcode else None

    return [match(sample) for sample in samples]


def _match_barcode(sample: Barcode, of_patient: list[tuple[Barcode, str]]) -> str | None:
    """A row for the same type of sample, else the patient's; for a bare patient, a tumour's."""
    ranked = [
        (other.sample_type != sample.sample_type, other.preference, label)
        for other, label in of_patient
        if other.sample_type in (sample.sample_type, None)
        or (sample.sample_type is None and not other.is_normal)
    ]
    return min(ranked)[2] if ranked else None


def _spelling(label: str) -> str:
    """Undo what R and spreadsheets do to ids: X01005, MB.0002, 17.0, and letter case."""
    text = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", label).casefold())
    return re.sub(r"^x(?=\d)", "", re.sub(r"[-._\s/:]", ".", text))
