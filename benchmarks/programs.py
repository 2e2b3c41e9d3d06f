"""Whole processes: our command, and the scripts that a user would write in its place. Each gives what it printed."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

COMMAND = Path(sys.executable).with_name("rocsolid")

_OPENING = """
import json, sys
from pathlib import Path
import pandas as pd
import sklearn.metrics as sk
paths = sys.argv[1:]
def read(*columns, path=paths[0]):
    return pd.read_csv(path, usecols=columns) if path.endswith(".csv") else pd.read_parquet(path, columns=list(columns))
def areas(f):
    return [sk.roc_auc_score(f.label, f.score), sk.average_precision_score(f.label, f.score)]
"""
SCRIPTS = {
    "auc": """
f = read("label", "score")
answer = sk.roc_auc_score(f.label, f.score)
""",
    "areas": """
answer = areas(pd.concat(read("label", "score", path=path) for path in paths))
""",
    "segments": """
f = read("label", "score", "country")
fpr, tpr, _ = sk.roc_curve(f.label, f.score, drop_intermediate=False)
answer = [tpr[fpr <= 0.1].max(), *sorted(sk.roc_auc_score(g.label, g.score) for _, g in f.groupby("country"))]
""",
    "classes": """
f = read("class", "p0", "p1", "p2")
answer = sk.roc_auc_score(f.pop("class"), f, multi_class="ovr")
""",
    "plot": """
f = read("label", "score")
shown = sk.RocCurveDisplay.from_predictions(f.label, f.score)
shown.figure_.savefig(Path(paths[0]).with_suffix(".png"), dpi=300)
answer = shown.roc_auc
""",
    "delong": """
from MLstatkit import Delong_test
f = read("label", "score", "other")
answer = Delong_test(f.label, f.score, f.other, return_ci=False)[2:]
""",
    "weeks": """
f = read("label", "score", "time")
answer = [sk.roc_auc_score(g.label, g.score) for _, g in f.groupby(f.time.dt.to_period("W"))]
""",
}
_ON_POLARS = """
import json, sys, polars as pl, polars_ds as pds
found = pl.scan_parquet(sys.argv[1]).select(pds.query_binary_metrics("label", "score")).collect().item()
print(json.dumps([found["roc_auc"], found["avg_precision"]]))
"""


def printed(*command):
    """What a process prints, read as JSON if it was asked for that."""
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    return json.loads(output) if "--json" in command or "-c" in command else output


def areas(result):
    """From our JSON, the answer of the script of this name."""
    return [result["roc_auc"]["value"], result["average_precision"]["value"]]


def script(name, *paths):
    code = f"{_OPENING}{SCRIPTS[name]}print(json.dumps(answer))"
    return {"pandas script": partial(printed, sys.executable, "-c", code, *paths)}


def polars_script(path):
    """The two areas from Polars and polars-ds."""
    return {"polars-ds script": partial(printed, sys.executable, "-c", _ON_POLARS, path)}
