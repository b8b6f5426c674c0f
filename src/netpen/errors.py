"""The errors that netpen raises, and the wording they share."""

from collections.abc import Iterable


class InputError(ValueError):
    """The data or an option is at fault. The message names the cause and the remedy.

    It writes options as Python does, between backticks, and the command line turns them into flags.
    """


class ConvergenceError(RuntimeError):
    """A fit could not be certified to the tolerance that was asked for."""


def list_some(items: Iterable[object], most: int = 5) -> str:
    """The first few items for a message, with a count of the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
