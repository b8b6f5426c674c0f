"""Samples that are named by a file, as counting programs name them."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

_FILE = re.compile(r"(?i).+\.(bam|sam|cram|cel|txt|tsv|tab|sf|h5|results|counts?|f(ast)?q)(\.gz)?")
_ENDING = re.compile(
    r"(?i)(_?(Aligned|ReadsPerGene))?(\.(sorted|sortedByCoord|dedup|markdup|out|genes|htseq|bam|sam"
    r"|cram|cel|txt|tsv|csv|tab|sf|h5|results|counts?|f(ast)?q|gz))+$"
)
_SAME_FOR_EVERY_SAMPLE = ("quant", "abundance", "accepted_hits", "")


def file_stems(paths: Sequence[str]) -> list[str]:
    """Each file's name without its endings, or its folder's where that tells samples apart."""
    files = [PureWindowsPath(path) for path in paths]  # which splits at either kind of slash
    stems = [_ENDING.sub("", file.name) for file in files]
    is_generic = len(set(stems)) == 1 and (len(stems) > 1 or stems[0] in _SAME_FOR_EVERY_SAMPLE)
    return [file.parent.name for file in files] if is_generic else stems


def readings(names: Sequence[str]) -> list[list[str]]:
    """The distinct ids that samples' names could stand for, the likeliest first."""
    if not len(names) or not all(_FILE.fullmatch(name) for name in names):
        return [list(names)]
    stems = file_stems(names)
    ends = (stems[0][start:] for start in range(len(stems[0]) + 1))
    shared_end = next(end for end in ends if all(stem.endswith(end) for stem in stems))
    suffix = re.sub(r"^[^._-]*", "", shared_end)
    candidates = [
        stems,
        list(names),
        [stem.removesuffix(suffix) for stem in stems],
        [re.sub(r"^(GSM\d+)[._-].*", r"\1", stem) for stem in stems],
    ]
    return [ids for ids in candidates if len(set(ids)) == len(ids)] or [list(names)]
