"""How a table or a chart shows the keys of segments."""

from typing import Any

SEGMENTS_SHOWN = 30
"""The most segments that a text or a forest plot shows."""
_LONGEST_NAME = 40


def segment_name(key: Any) -> str:
    """Returns a segment's key as a table shows it."""
    text = str(key) or '""'
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."
