"""Names the files that are mistaken for predictions or that hold them in a format which is not read."""

import re

from rocsolid.errors import InputError
from rocsolid.files.sources import Source

# Each row has a pattern for a file's first bytes, what such a file is, and what to do.
_FOREIGN = [
    (
        rb"version https://git-lfs",
        "a Git LFS pointer, which stands in for a file that was not downloaded",
        "Run git lfs pull in its repository.",
    ),
    (rb"(?i)\s*<(?:!doctype )?html", "a web page", "Download the file itself, as by a Raw or Download link."),
    (rb"(?i)(?:\s|%.*)*+@relation\s", "an ARFF file, as Weka and OpenML write", "Export it as CSV."),
    (rb"RD[XAB][23]\n|X\n\x00{3}[\x02\x03]", "one of R's data files (.rds or .RData)", "Save it in R with write.csv."),
    (
        rb"\x80[\x02-\x05]|(?s:PK\x03\x04.{26})[^\x00]*/data\.pkl",
        "a pickle, as Python and PyTorch write, and opening one could run any code",
        "If you trust it, load it in Python and pass its arrays to rocsolid.evaluate.",
    ),
    (rb".{40}ASCII SPSS PORT", "a portable file of SPSS (.por)", "Save it there as .sav."),
    (rb"MATLAB \d", "a file of MATLAB", "Save the labels and scores there with writetable."),
    (rb"\x89HDF", "an HDF5 file", "Load it with h5py or pandas, and pass its arrays to rocsolid.evaluate."),
    (rb"SQLite format 3\0", "an SQLite database", "Export a query's rows as CSV."),
]


def refuse_foreign(source: Source, start: bytes) -> None:
    """Refuses a file that starts as one of the formats that are known and not read."""
    for pattern, what, fix in _FOREIGN:
        if re.match(pattern, start):
            raise InputError(f"{source.name} is {what}. {fix}")
