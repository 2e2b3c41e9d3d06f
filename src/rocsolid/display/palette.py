"""The colours of every page and plot.

The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness, darkened where they also
serve as text. Colour never carries a meaning alone: classes differ in shape too.
"""

COLOURS = {
    "ink": "#1c2530",
    "muted": "#586472",
    "guide": "#8a94a0",
    "rule": "#dde1e6",
    "wash": "#f5f6f8",
    "paper": "#ffffff",
    "positive": "#bf4f00",
    "positive-tint": "#fbe6d6",
    "negative": "#0068a5",
    "negative-tint": "#dcedf8",
    "area": "#00755a",
    "area-fill": "#7cc7b2",
    "area-tint": "#e3f3ee",
    "pointer": "#9c2a78",
    "highlight": "#ffd95e",
    "highlight-tint": "#fff5d1",
}
"""These are the colours by role. A stylesheet reads each as a custom property, such as `var(--positive)`."""

SERIES = (
    *(COLOURS[role] for role in ("negative", "positive", "area", "pointer")),
    *("#c28a00", "#3f9fd4", "#586472", "#cc79a7"),
)
"""The curves of several models, segments or classes take these colours in order."""
