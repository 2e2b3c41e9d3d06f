"""The lines of the command line. Each is a new process, beside the script that a user would write for the job."""

from functools import partial

from benchmarks import programs
from benchmarks.surface import inputs
from benchmarks.surface.line import Beside, Line

_COLUMNS = "--label label --score score"
_AUC, _AREAS = partial(programs.script, "auc"), partial(programs.script, "areas")


def line(name, arguments, answer, others, beside=Beside.PEER, given=inputs.parquet):
    """`arguments` has a `{}` for each file, and `answer` picks from our output what the script gives."""

    def command(*paths):
        return [programs.COMMAND, *arguments.format(*paths).split()]

    return Line(name, lambda *paths: answer(programs.printed(*command(*paths))), others, beside, given, command=command)


def evaluation(name, more, *rest, **options):
    return line(name, f"eval {{}} {_COLUMNS} --json {more}", *rest, **options)


def auc(result):
    return result["roc_auc"]["value"]


def recall_and_segments(result):
    return [result["operating_points"][0]["recall"]["value"], *sorted(each["roc_auc"] for each in result["segments"])]


COMMANDS = [
    evaluation("`eval`", "", programs.areas, _AREAS),
    evaluation("`eval`, beside a tuned script", "", programs.areas, programs.polars_script, Beside.BARE),
    evaluation("`eval`, CSV", "", programs.areas, _AREAS, given=inputs.csv),
    evaluation(
        "`eval --by --max-fpr`", "--by country --max-fpr 0.1", recall_and_segments, partial(programs.script, "segments")
    ),
    line(
        "`eval --classes`",
        "eval {} --label class --score p0 --score p1 --score p2 --classes 0,1,2 --json",
        auc,
        partial(programs.script, "classes"),
    ),
    evaluation("`eval --plot`", "--plot plot.png", auc, partial(programs.script, "plot")),
    evaluation("`eval --report`", "--report report.html", auc, _AUC, Beside.YARDSTICK),
    line(
        "`compare --metric roc_auc`",
        f"compare {{}} {_COLUMNS} --score other --metric roc_auc --json",
        lambda result: [each["value"] for each in result["roc_auc"]["estimates"].values()],
        partial(programs.script, "delong"),
    ),
    line("`gate`", f"gate {{}} {_COLUMNS} --at-least 0.5 --json", lambda result: result["evidence"]["value"], _AUC),
    line(
        "`monitor`",
        f"monitor {{}} {_COLUMNS} --time time --every 1w --json",
        lambda result: [period["roc_auc"] for period in result["periods"]],
        partial(programs.script, "weeks"),
    ),
    line("`merge`", "merge {} {} --json", programs.areas, lambda *paths: _AREAS(paths[-1]), given=inputs.saved_halves),
    line("`explain`", f"explain {{}} {_COLUMNS} --out lesson.html", lambda _: None, _AUC, Beside.YARDSTICK),
    line("`sample-size`", "sample-size --auc 0.75 --power 0.9", lambda _: None, _AUC, Beside.YARDSTICK),
]
