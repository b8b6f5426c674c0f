"""The sizes past which a file is refused. Each is far above any real study's."""

from netpen.errors import InputError

MAX_TEXT_BYTES = 8 * 2**30
# Real text shrinks to a third, and counts that are mostly zeros to a hundredth.
MAX_EXPANSION = 300
ANY_EXPANSION_BYTES = 64 * 2**20
MAX_XML_BYTES = 2**30
MAX_LINE_CHARACTERS = 64 * 2**20
MAX_VALUES = 1_000_000_000
MAX_COLUMNS = 2_000_000


def unpacked_limit(packed_bytes: int, most: int) -> int:
    return min(most, max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes))


def refuse_past(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"It has {amount:,} {what}, past the limit of {limit:,}. Keep only the part you need."
        )
