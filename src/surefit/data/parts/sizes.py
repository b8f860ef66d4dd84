"""The sizes that keep a streamed fit under 1 GB, whatever the number of rows."""

STREAMED_FROM_BYTES = 200_000_000
"""Of the data, once unpacked. A smaller file is read whole."""

GLANCED_FROM_BYTES = 1_000_000
"""A smaller file is not even asked how much it would unpack to."""

PART_CELLS = 1 << 23
TEXT_BYTES = 1 << 24
KEPT_BYTES = 400_000_000
"""Used columns that take no more than this are kept in memory between passes."""

HEAD_ROWS = 1000
LONGEST_LINE = 30_000_000
MOST_LABELS = 200_000
