"""A figure as PNG.

Pillow, which Matplotlib saves with, always tries PNG's filters on every row, and that takes longer than drawing the
chart. Flat colours pack as tightly without a filter.
"""

import struct
import zlib

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB, _PER_METRE = 8, 2, 1
_METRES_AN_INCH = 0.0254
# The last of zlib's quick levels.
_LEVEL = 3


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def png(figure: Figure) -> bytes:
    """The file of an opaque figure, drawn once at its own dots an inch."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    height, width, _ = pixels.shape
    # Each row starts with the number of its filter, which is 0 for none.
    rows = np.zeros((height, 1 + 3 * width), np.uint8)
    for channel in range(3):
        rows[:, 1 + channel :: 3] = pixels[..., channel]
    dots = round(figure.dpi / _METRES_AN_INCH)
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", width, height, _BITS, _RGB),
        b"pHYs": struct.pack(">IIB", dots, dots, _PER_METRE),
        b"IDAT": zlib.compress(rows.data, _LEVEL),
        b"IEND": b"",
    }
    return _SIGNATURE + b"".join(_chunk(*chunk) for chunk in chunks.items())
