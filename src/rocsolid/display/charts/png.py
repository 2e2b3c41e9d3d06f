"""A Matplotlib backend that saves PNG quickly.

Pillow, which Matplotlib saves with, always tries PNG's filters on every row, and that takes longer than drawing the
chart. Flat colours pack as tightly without a filter.
"""

import struct
import zlib
from typing import Any

import numpy as np
from matplotlib import cbook
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba

from rocsolid.arrays import Array

BACKEND = f"module://{__name__}"

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB, _PER_METRE = 8, 2, 1
_METRES_AN_INCH = 0.0254
# The last of zlib's quick levels.
_LEVEL = 3


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def _encoded(pixels: Array, dots_an_inch: float) -> bytes:
    height, width, _ = pixels.shape
    # Each row starts with the number of its filter, which is 0 for none.
    rows = np.zeros((height, 1 + 3 * width), np.uint8)
    for channel in range(3):
        rows[:, 1 + channel :: 3] = pixels[..., channel]
    dots = round(dots_an_inch / _METRES_AN_INCH)
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", width, height, _BITS, _RGB),
        b"pHYs": struct.pack(">IIB", dots, dots, _PER_METRE),
        b"IDAT": zlib.compress(rows.data, _LEVEL),
        b"IEND": b"",
    }
    return _SIGNATURE + b"".join(_chunk(*chunk) for chunk in chunks.items())


class FigureCanvas(FigureCanvasAgg):
    """Matplotlib finds a backend's canvas by this name."""

    def print_png(self, filename_or_obj: Any, *, metadata: Any = None, pil_kwargs: Any = None, **_: Any) -> None:
        """Draws the figure once and writes it. Transparency, metadata and Pillow's options are left to Pillow."""
        agg: Any = super()  # It has no type annotations.
        is_opaque = self.figure.get_frameon() and to_rgba(self.figure.get_facecolor())[3] == 1
        if metadata or pil_kwargs or not is_opaque:
            agg.print_png(filename_or_obj, metadata=metadata, pil_kwargs=pil_kwargs)
            return
        agg.draw()
        with cbook.open_file_cm(filename_or_obj, "wb") as file:
            file.write(_encoded(np.asarray(agg.buffer_rgba()), self.figure.dpi))
