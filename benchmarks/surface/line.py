"""A line of a table: what is timed, on which rows, and beside what."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from benchmarks import peers
from benchmarks.surface import inputs


class Beside(Enum):
    """What our time is set beside, which decides the goal."""

    PEER = "a library or script that does the job"
    BARE = "a library that gives the figure without our interval"
    YARDSTICK = "one `roc_auc_score`, since no library does the job"
    ARRAYS = "our own call on plain arrays"
    CONVERSION = "converting to plain arrays, and then our own call"


class Line(NamedTuple):
    name: str
    ours: Callable
    """From the inputs to our answer. Beside the yardstick it is the AUC, or `None` where the result holds none."""
    others: Callable = peers.plain
    """From the inputs to the calls that we are set beside, by name."""
    beside: Beside = Beside.YARDSTICK
    given: Callable = inputs.binary
    """From a number of rows to the inputs."""
    is_approximate: bool = False
    """Whether the answers may differ by sampling error or by a step of the curve."""
    command: Callable | None = None
    """From the inputs to the process whose memory counts, if it is not this one."""
