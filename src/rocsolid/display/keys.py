"""How a table or a chart shows the keys of segments."""

from typing import Any

SEGMENTS_SHOWN = 30
"""The most segments that a text or a forest plot shows."""


def segment_name(key: Any) -> str:
    """Returns a segment's whole key, in quotes if it is empty or has space at an end."""
    text = str(key)
    return text if text and text == text.strip() else f'"{text}"'
