"""Options that several commands share, declared once as the fields of a dataclass."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from typer.core import TyperCommand

from netpen.errors import InputError


class Command(TyperCommand):
    """Refuses a second file for an option that takes one, where Typer would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [argument.partition("=")[0] for argument in args]
        for option in self.params:
            takes_one_file = option.metavar == "FILE" and not option.multiple
            if takes_one_file and (count := sum(map(given.count, option.opts))) > 1:
                raise InputError(
                    f"{option.opts[0]} takes one file here, but is given {count} times."
                )
        return super().parse_args(ctx, args)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the dataclass."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        _call(command, values)

    parameters = _flatten(command)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flatten(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [
        flat.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(function).parameters.values()
        for flat in (_flatten(parameter.annotation) if _is_group(parameter) else [parameter])
    ]


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    return function(
        **{
            name: _call(parameter.annotation, values) if _is_group(parameter) else values[name]
            for name, parameter in inspect.signature(function).parameters.items()
        }
    )


def _is_group(parameter: inspect.Parameter) -> bool:
    return is_dataclass(parameter.annotation)
