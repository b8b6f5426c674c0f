"""Turning the library's messages, which name Python's options, into ones that name flags."""

import re
from collections.abc import Collection

# The library writes an option between backticks: `rescale=True`, `transform="log2"`, `id_map`.
_OPTION = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_FLAGS_NAMED_OTHERWISE = {
    "among": "assay_genes",
    "cv": "folds",
    "groups": "subject",
    "n_genes": "genes",
    "n_jobs": "jobs",
    "n_random": "random_signatures",
    "n_repeats": "repeats",
    "random_state": "seed",
    "sample_weight": "weights",
    "unpenalized": "covariates",
}


def in_flags(message: str, flags: Collection[str]) -> str:
    """The message, with each option for which there is a flag written as one types it."""

    def rewrite(found: re.Match[str]) -> str:
        name, value = found.groups()
        flag = "--" + _FLAGS_NAMED_OTHERWISE.get(name, name).replace("_", "-")
        if flag not in flags:
            return found[0]
        if value in (None, "True"):
            return flag
        return flag + " " + re.sub(r"""^\[?["']|["']\]?$""", "", value)

    return _OPTION.sub(rewrite, message)
