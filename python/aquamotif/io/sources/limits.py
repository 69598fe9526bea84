"""How much a packed file may hold."""

from aquamotif._base.errors import InputError

MIN_UNPACKED_BYTES = 1 << 28
MAX_EXPANSION = 200
"""A compressed file may unpack to 256 MB, or to this many times its size if that is more."""


def most_unpacked(n_bytes: int) -> int:
    return max(MIN_UNPACKED_BYTES, MAX_EXPANSION * n_bytes)


def too_compressed(name: str, most_bytes: float) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {most_bytes / 2**20:,.0f} MB for a file of its "
        "size; if it really holds that much, unpack it first"
    )
