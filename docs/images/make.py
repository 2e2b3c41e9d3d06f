"""Makes the pictures in this folder: python docs/images/make.py

The screenshots need Playwright, and Chromium on PATH.
"""

import io
import shutil
import tempfile
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import rocsolid
from rocsolid.display.explainer import write_explainer
from rocsolid.display.palette import COLOURS

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "examples" / "breast_cancer.csv"
STYLE = {"axes.edgecolor": COLOURS["guide"], "axes.labelcolor": COLOURS["ink"]}
STYLE |= {f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", COLOURS["muted"]), ("labelsize", 9))}


def store(png, name):
    """With a palette, which makes the file a third of the size."""
    Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        HERE / name, optimize=True
    )


def panels(name, size, plots):
    """Up to three plots a row, each a result with the arguments of its `plot`."""
    figure, buffer, columns = Figure(figsize=size, layout="constrained"), io.BytesIO(), min(len(plots), 3)
    figure.get_layout_engine().set(wspace=0.05, hspace=0.05, w_pad=0.08, h_pad=0.08)
    for ax, (result, kind, title, options) in zip(
        np.ravel(figure.subplots(len(plots) // columns, columns)), plots, strict=True
    ):
        result.plot(kind, ax, title=title, **options).set_box_aspect(1 if columns > 1 else None)
    figure.savefig(buffer, format="png", dpi=135)
    store(buffer.getvalue(), name)


def simulated_monitor():
    """Half a year of rows, in which the model gets worse from mid-May."""
    rng = np.random.default_rng(0)
    labels, days = rng.random(200_000) < 0.02, rng.integers(0, 182, 200_000)
    scores = rng.standard_normal(200_000) + labels * np.where(days < 133, 2.2, 1.6)
    return rocsolid.evaluate(labels, scores).monitor(np.datetime64("2026-01-05") + days)


def screenshots(evaluation):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report, lesson = Path(folder, "report.html"), Path(folder, "lesson.html")
        evaluation.report(report, "Malignancy from texture and smoothness")
        write_explainer(lesson)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(reduced_motion="reduce")
        page.set_viewport_size({"width": 1280, "height": 1000})
        page.goto(report.as_uri())
        column, last = (page.locator(part).bounding_box() for part in ("body", "#explorer"))
        clip = column | {"y": 0, "height": last["y"] + last["height"] + 24}
        store(page.screenshot(full_page=True, clip=clip), "report.png")
        page.goto(lesson.as_uri())
        for _ in range(5):
            page.get_by_role("button", name="Step", exact=True).click()
        store(
            page.screenshot(animations="disabled", clip={"x": 0, "y": 0, "width": 1280, "height": 690}), "explainer.png"
        )


def main():
    comparison = rocsolid.compare("diagnosis", ["weak", "strong"], data=rocsolid.read(DATA), positive="malignant")
    weak = comparison["weak"]
    point = {"point": weak.at(min_recall=0.8)}
    questions = [
        (weak, "roc", "How well does it rank?", point),
        (comparison, "pr", "Which model is better?", {}),
        (weak, "scores", "Where should the threshold go?", point),
    ]
    panels("readme.png", (12, 4.15), questions)
    kinds = [(weak, kind, f'"{kind}"', {}) for kind in ("roc", "pr", "det", "gains", "reliability")]
    kinds += [(weak, "roc", '"roc", log_fpr=True', {"log_fpr": True})]
    kinds += [(weak, kind, f'"{kind}"', {}) for kind in ("scores", "thresholds")]
    panels("kinds.png", (12, 12), [*kinds, (comparison, "roc", '"roc" of a comparison', {})])
    panels("forest.png", (7.5, 2.8), [(weak.by("fold"), "forest", "By cross-validation fold", {})])
    panels("timeline.png", (7.5, 3.4), [(simulated_monitor(), "timeline", "Simulated weeks", {})])
    screenshots(weak)


if __name__ == "__main__":
    with matplotlib.rc_context(STYLE):
        main()
