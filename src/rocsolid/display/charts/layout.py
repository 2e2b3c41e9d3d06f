"""The margins around a chart, as wide as its labels need."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox

_MOST_PASSES = 4


class Margins(ConstrainedLayoutEngine):
    """Matplotlib's compressed layout, which for lone axes needs no solver and seldom a second measurement."""

    def __init__(self) -> None:
        super().__init__(compress=True)

    def execute(self, fig: Figure) -> Any:
        """Places the axes. What a caller has added around them, such as a colour bar, is left to Matplotlib."""
        ax, *others = (child for child in fig.get_children() if child is not fig.patch)
        if others or not isinstance(ax, Axes) or not ax.get_in_layout():
            return super().execute(fig)
        options: Any = self.get()
        pad = fig.dpi * np.array([options["w_pad"], options["h_pad"]])
        for _ in range(_MOST_PASSES):
            # Only axes that shrink can leave a label further over their edge than it was measured.
            if not _has_shrunk_to_fit(ax, fig.bbox.padded(*-pad)):
                break
        return None


def _has_shrunk_to_fit(ax: Axes, room: Bbox) -> bool:
    """Makes the axes with their labels fill `room`, unless the labels alone do."""
    whole: Any = ax.get_tightbbox(for_layout_only=True)
    before = ax.bbox.frozen()
    place = Bbox(room.get_points() - (whole.get_points() - before.get_points()))
    if min(place.size) <= 0:
        return False
    ax.set_position(place.transformed(ax.figure.transSubfigure.inverted()))
    ax.set_in_layout(True)  # Matplotlib takes axes that were given a position out of the layout.
    ax.apply_aspect()
    return ax.bbox.width < before.width - 1 or ax.bbox.height < before.height - 1
