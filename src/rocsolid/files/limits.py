"""A file is refused past these sizes. Each is far above real use, and is stated in docs/files.md."""

LINE_BYTES = 64 << 20
COLUMNS = 100_000
LABELS = 100_000
JSON_DEPTH = 200
UNPACKED_BYTES = 2 << 30
CELLS = 200_000_000
