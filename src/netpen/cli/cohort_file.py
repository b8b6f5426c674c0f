"""The options of each cohort: from --expression, given once or more, or from a --cohorts file."""

import tomllib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from netpen.errors import InputError, list_some

# A group of options with the fields `expression` and `cohorts`, and perhaps groups within it.

_PATHS = ("expression", "clinical", "id_map", "reference")
_FOR_ALL_COHORTS = (
    "cohorts",
    "network",
    "network_flags",
    "gene_sets",
    "restrict_genes",
    "one_scale",
)


def each_cohort[Flags](flags: Flags) -> dict[str, Flags]:
    """By each cohort's name, the options with its one expression file and its own settings."""
    expression, path = flags.expression, flags.cohorts  # type: ignore[attr-defined]
    if bool(expression) == bool(path):
        raise InputError("Give --expression, once for each cohort, or else --cohorts.")
    if expression:
        tables = {
            name: {"expression": [x]}
            for name, x in zip(_names(expression), expression, strict=True)
        }
        return {name: _with(flags, table) for name, table in tables.items()}
    cohorts = {}
    for name, table in _read(Path(path)).items():
        try:
            cohorts[name] = _with(flags, _checked(table, flags, Path(path).parent))
        except InputError as error:
            raise InputError(f"{path}: In cohort {name}, {error}") from None
    return cohorts


def _names(paths: list[str]) -> list[str]:
    """What tells the files apart: their names, their folders', or else their order."""
    files = [Path(path).absolute() for path in paths]
    stems, folders = [x.name.partition(".")[0] for x in files], [x.parent.name for x in files]
    for names in (stems, [file.name for file in files], folders):
        if len(set(names)) == len(names) and all(name and ":" not in name for name in names):
            return names
    return [str(number) for number in range(1, len(paths) + 1)]


def _read(path: Path) -> dict[str, dict[str, Any]]:
    """Each table, with the keys that stand above all tables."""
    from netpen.io.source import reading

    with reading(path) as source:
        try:
            content = tomllib.loads("".join(source.lines()))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"It is not valid TOML: {error}. Text needs quotes; a Windows path, single ones."
            ) from None
        tables = {name: table for name, table in content.items() if isinstance(table, dict)}
        if not tables:
            raise InputError(
                'It needs one table a cohort, such as [tcga] with expression = "FILE".'
            )
    common = {key: value for key, value in content.items() if key not in tables}
    return {name: common | table for name, table in tables.items()}


def _checked(table: dict[str, Any], flags: Any, folder: Path) -> dict[str, Any]:
    """The table's values as the options' types. Paths start from the file's `folder`."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    kinds, settings = dict(_options(flags)), {}
    for key, value in table.items():
        name = key.removeprefix("--").replace("-", "_")
        if name not in kinds:
            keys = list_some((one.replace("_", "-") for one in kinds), 40)
            raise InputError(f"{key!r} is no option of a single cohort. Those are {keys}.")
        if "list[" in str(kinds[name]) and not isinstance(value, list):
            value = [value]
        try:
            adapter = TypeAdapter(kinds[name], config=ConfigDict(coerce_numbers_to_str=True))
            value = adapter.validate_python(value)
        except ValidationError as error:
            raise InputError(f"{key} is {value!r}. {error.errors()[0]['msg']}.") from None
        if name in _PATHS:
            value = (
                [str(folder / x) for x in value] if isinstance(value, list) else str(folder / value)
            )
        settings[name] = value
    if len(settings.get("expression", ())) != 1:
        raise InputError("expression must name one file.")
    return settings


def _options(flags: Any) -> Iterator[tuple[str, Any]]:
    """The name and type of each option that a cohort may set."""
    for field in fields(flags):
        if field.name not in _FOR_ALL_COHORTS:
            value = getattr(flags, field.name)
            yield from _options(value) if is_dataclass(value) else [(field.name, field.type)]


def _with(flags: Any, settings: dict[str, Any]) -> Any:
    changes = {
        name: _with(value, settings) if is_dataclass(value) else settings.get(name, value)
        for name, value in vars(flags).items()
    }
    return replace(flags, **changes)
