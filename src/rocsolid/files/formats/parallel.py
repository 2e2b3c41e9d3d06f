"""Chooses the columns of a table among named arrays or lists, which need not all be as long as each other."""

from collections.abc import Mapping, Sequence

from rocsolid.errors import InputError, option, quoted
from rocsolid.files.names import NAMES_SHOWN, behind
from rocsolid.files.sources import Source


def parallel(source: Source, lengths: Mapping[str, int], expected: Sequence[str]) -> list[str]:
    """Gives the names of the lists that are as long as the expected ones. With none expected, all must be as long."""
    names = list(lengths)
    named = [names[index] for index in sorted({at for wanted in expected for at in behind(wanted, names)})] or names
    if len(found := {lengths[name] for name in named}) > 1:
        sizes = ", ".join(f"{quoted(name)} has {lengths[name]:,}" for name in named[:NAMES_SHOWN])
        raise InputError(
            f"The lists of {source.name} differ in length: {sizes}. Name two of one length with {option('labels')} and "
            f"{option('scores')} or, if each class has its own, with {option('scores')} and {option('negatives')}."
        )
    return [name for name in names if lengths[name] in found]
