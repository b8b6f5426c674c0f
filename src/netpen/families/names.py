"""The families by name."""

from netpen.checks import check_choice
from netpen.families.base import Family
from netpen.families.cox import Cox
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic

FAMILIES: dict[str, type[Family]] = {kind.name: kind for kind in (Cox, Linear, Logistic)}


def family_named(name: str) -> type[Family]:
    check_choice(name, "family", FAMILIES)
    return FAMILIES[name]
