# ruff: noqa: RUF001
import math
import random
import re

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import rocsolid
from rocsolid import InputError
from rocsolid.display.explainer import MAX_ROWS, FullData, Lesson, write_explainer

EIGHT_LABELS = [True, True, False, True, False, True, False, False]
EIGHT_SCORES = [0.92, 0.85, 0.78, 0.66, 0.55, 0.43, 0.30, 0.12]


@pytest.fixture
def explain(tmp_path, open_page):
    def opened(lesson=None, **options):
        write_explainer(tmp_path / "explainer.html", lesson)
        return open_page(tmp_path / "explainer.html", reduced_motion="reduce", **options)

    return opened


def pairs_in_python(labels, scores):
    """The pairs won, tied and lost."""
    if len(set(map(bool, labels))) < 2:
        return 0, 0, 0
    pairs = rocsolid.evaluate(labels, scores).pairs()
    return pairs.concordant, pairs.tied, pairs.discordant


def numbers(text):
    """The numbers in a text, in which 1,234½ is one."""
    found = re.findall(r"\d[\d,.]*½|\d[\d,.]*\d|\d|½", text)
    return [float(number.replace(",", "").replace("½", ".5")) for number in found]


def read(page, selector):
    return numbers(page.inner_text(selector))


def pairs_on_page(page):
    return tuple(read(page, "#verdict .aside"))


def dots_on_page(page):
    """Labels and scores, as a screen reader is told them."""
    dots = page.eval_on_selector_all(".dot", "dots => dots.map(dot => [dot.ariaLabel, dot.ariaValueText])")
    return [name == "A positive" for name, _ in dots], [float(score) for _, score in dots]


def dot(page, score):
    return page.locator(f'.dot[aria-valuetext="{score}"]')


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def lit_pairs(page):
    return page.eval_on_selector_all(".pair.lit", "cells => cells.map(c => [+c.dataset.column, +c.dataset.credit])")


def shaded_share(page):
    """The share of the ROC square that its shaded strips cover, measured from the drawing."""
    strips = page.eval_on_selector_all("#roc .settled", "all => all.map(s => [...s.points].map(p => [p.x, p.y]))")
    side = float(page.get_attribute("#roc .frame", "width"))
    shoelace = [x @ np.roll(y, 1) - y @ np.roll(x, 1) for x, y in (np.transpose(strip) for strip in strips)]
    return np.abs(shoelace).sum() / 2 / side**2


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_the_negatives_settle_2_3_4_4_pairs_and_the_area_keeps_pace(explain):
    page = explain()
    settled = []
    for is_positive in EIGHT_LABELS:
        page.click("#step")
        lit = lit_pairs(page)
        assert [column for column, _ in lit] == ([] if is_positive else [len(settled)] * 4)
        if lit:
            settled.append(sum(credit for _, credit in lit))
        assert page.locator("#roc .strip.settled").count() == len(settled)
        assert read(page, "#won") == [sum(settled), 16, *read(page, "#area")]
        assert shaded_share(page) == pytest.approx(sum(settled) / 16, abs=1e-5)
    assert settled == [2, 3, 4, 4]
    assert page.inner_text("#won") == "13/16 = 0.8125"
    assert page.inner_text("#rank-sum") == "3 + 5 + 7 + 8 = 23"
    page.click("#back")
    assert read(page, "#won")[0] == 9
    page.click("#reset")
    assert read(page, "#won")[0] == 0


def test_play_pauses_and_runs_to_the_end(explain):
    page = explain()
    page.clock.install(time=0)
    page.clock.pause_at(1_000_000)
    page.click("#play")
    page.click("text=Pause")
    page.clock.run_for(60_000)
    assert read(page, "#tp") == [1]
    page.click("#play")
    page.clock.run_for(60_000)
    assert (page.inner_text("#won"), page.inner_text("#play")) == ("13/16 = 0.8125", "Play")


def test_dragging_the_threshold_moves_the_four_counts(explain):
    page = explain()
    x, y = centre(page.locator("#threshold rect"))
    drag(page, (x, y), (centre(dot(page, "0.55"))[0] + 40, y))
    assert [page.inner_text(f"#{name}") for name in ["tp", "fn", "fp", "tn"]] == ["3", "1", "1", "3"]
    assert (page.inner_text("#tpr"), page.inner_text("#fpr")) == ("3/4 = 0.750", "1/4 = 0.250")


def test_a_dot_dragged_into_a_tie_makes_a_diagonal_and_half_a_cell(explain):
    page = explain()
    x, y = centre(dot(page, "0.43"))
    drag(page, (x, y), (centre(dot(page, "0.55"))[0] + 3, y))
    assert page.inner_text("#auc") == "AUC = 13½/16 = 0.8438"
    for _ in range(5):
        page.click("#step")
    assert [credit for _, credit in lit_pairs(page)] == [1, 1, 1, 0.5]
    assert "diagonal" in page.inner_text("#narration")
    (x0, y0), (x1, y1) = (map(float, p.split(",")) for p in page.get_attribute("#roc .taken", "points").split()[-2:])
    assert x1 - x0 == pytest.approx(y0 - y1)
    assert x1 > x0
    assert shaded_share(page) == pytest.approx(5.5 / 16, abs=1e-5)


def test_pointing_at_a_pair_shows_its_cell_of_the_area(explain):
    page = explain()
    cell = page.locator('.pair[data-row="2"][data-column="0"] .ground')
    page.mouse.move(*centre(cell))
    assert "The positive at 0.66 is outranked by the negative at 0.78" in page.inner_text("#pointed")
    for name in ["x", "y", "width", "height"]:
        assert page.get_attribute("#roc .cell", name) == cell.get_attribute(name)
    page.mouse.move(0, 0)
    assert page.locator("#roc .cell").count() == 0


def test_the_count_of_edited_dots_is_pythons(explain):
    page = explain()
    rng = random.Random(6)
    seen = set()
    for _ in range(20):
        page.click(rng.choice(["#add-positive", "#add-negative"]))
        moved, other = (page.locator(".dot").nth(i) for i in rng.sample(range(page.locator(".dot").count()), 2))
        x, y = centre(other)
        drag(page, centre(moved), (x + rng.choice([0, 0, -90, 60]), y))
        page.click(rng.choice(["#relabel", "#relabel", "#remove", "#shuffle", "#step"]), force=True)
        labels, scores = dots_on_page(page)
        won, tied, lost = pairs_in_python(labels, scores)
        assert pairs_on_page(page) == (won, tied, lost)
        assert read(page, "#rank-u")[-1] == read(page, "#auc")[0] == won + tied / 2
        assert read(page, "#won")[-1:] == read(page, "#area")
        assert read(page, "#ap b") == pytest.approx([average_precision_score(labels, scores)], abs=5.1e-5)
        seen.add((won, tied, lost))
    assert len(seen) > 10
    assert any(tied for _, tied, _ in seen)


def test_presets_give_their_worked_answers(explain):
    page = explain()
    expected = {
        "tie": {"#auc": "AUC = 6½/9 = 0.7222", "#tpr": "2/3 = 0.667", "#fpr": "1/3 = 0.333"},
        "six": {"#auc": "AUC = 8/9 = 0.8889"},
        "perfect": {"#area": "1.0000"},
        "random": {"#area": "0.5000"},
        "inverted": {"#area": "0.0000", "#auc": "AUC = 0/16 = 0.0000"},
        "tied": {"#area": "0.5000"},
        "one-class": {"#auc": "AUC undefined", "#area": "undefined", "#fpr": "undefined"},
        "useless": {"#accuracy": "99/100 = 0.990", "#auc": "AUC = 49½/99 = 0.5000"},
        "rare": {"#tpr": "9/10 = 0.900", "#fpr": "90/990 = 0.091", "#precision": "9/99 = 0.091"},
    }
    for name, figures in expected.items():
        page.click(f"[data-example={name}]")
        assert {selector: page.inner_text(selector) for selector in figures} == figures


def test_every_dot_can_be_removed_and_the_page_built_up_again(explain):
    page = explain()
    for _ in EIGHT_LABELS:
        page.locator(".dot").first.press("Delete")
    for button in page.locator("button[id]:not([id^=add])").all():
        button.click(force=True)
    assert not re.search("NaN|Infinity", page.inner_text("main"))
    page.click("#add-positive")
    page.click("#add-negative")
    assert pairs_on_page(page) == (1, 0, 0)


def test_squashing_moves_the_scores_and_not_the_auc(explain):
    page = explain()
    page.fill("#squash", "3")
    assert sorted(dots_on_page(page)[1]) == pytest.approx(sorted(score**3 for score in EIGHT_SCORES), rel=0.05)
    assert page.inner_text("#auc") == "AUC = 13/16 = 0.8125"


def test_multiplying_the_negatives_keeps_the_auc_and_lowers_precision(explain):
    page = explain()
    page.click("#sweep tr:has-text('0.66')")
    assert page.inner_text("#precision") == "3/4 = 0.750"
    page.fill("#copies", "4")
    assert page.inner_text("#copies-shown") == "×10"
    assert page.inner_text("#precision") == "3/13 = 0.231"
    assert page.inner_text("#auc") == "AUC = 130/160 = 0.8125"
    assert read(page, "#rank-u")[-1] == 130
    expected = average_precision_score(EIGHT_LABELS, EIGHT_SCORES, sample_weight=np.where(EIGHT_LABELS, 1, 10))
    assert read(page, "#ap b") == [round(expected, 4)]


@pytest.mark.parametrize("preset", ["eight", "tied"])
def test_the_random_pairs_that_win_are_the_darts_in_the_shaded_area(explain, preset):
    page = explain()
    page.click(f"[data-example={preset}]")
    page.click("#draw-many", click_count=3)
    shaded = page.eval_on_selector_all(
        ".dart",
        """darts => darts.filter(dart => [...document.querySelectorAll("#roc .settled")].some(
            strip => strip.isPointInFill(new DOMPoint(dart.cx.baseVal.value, dart.cy.baseVal.value)))).length""",
    )
    won, thrown, _ = read(page, "#darts")
    assert thrown == 300
    assert won == pytest.approx(shaded, abs=1)  # The drawing has single precision.


def test_it_works_by_keyboard(explain):
    page = explain()
    page.focus("#threshold")
    for key in ["ArrowLeft"] * 4 + ["ArrowRight"]:
        page.keyboard.press(key)
    assert page.get_attribute("#threshold", "aria-valuetext") == "Flag ≥ 0.78"
    for key in ["Tab", "PageDown", "ArrowLeft", "ArrowDown"]:
        page.keyboard.press(key)
    assert (False, 0.81) in zip(*dots_on_page(page), strict=True)
    page.focus("#pairs")
    for key in ["ArrowUp", "ArrowRight"]:
        page.keyboard.press(key)
    assert "The positive at 0.85 outranks the negative at 0.78" in page.inner_text("#pointed")


def test_it_works_by_touch_on_a_phone(explain):
    page = explain(width=340, height=700, has_touch=True, is_mobile=True)
    (x, y), (tie, _) = centre(dot(page, "0.43")), centre(dot(page, "0.55"))
    screen = page.context.new_cdp_session(page)
    for event, touches in [("touchStart", [x]), ("touchMove", [(x + tie) / 2]), ("touchMove", [tie]), ("touchEnd", [])]:
        screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": [{"x": at, "y": y} for at in touches]})
        page.wait_for_timeout(150)  # Any faster is a flick, and Chromium spends the next tap on stopping it.
    assert pairs_on_page(page) == (13, 1, 2)
    page.tap("#relabel")
    page.wait_for_selector("#auc:has-text('14/15')")
    page.tap('.pair[data-row="0"][data-column="0"]')
    assert "positive at 0.92" in page.inner_text("#pointed")
    for preset in page.locator("[data-example]").all():
        preset.tap()
        assert fits_the_screen(page), preset.inner_text()


@pytest.mark.parametrize(
    ("scores", "direction"),
    [
        ([2**53 + 1, 2**53, 2**53, 2**53 + 1, 2**64 - 1, 2**64 - 2], "higher"),
        ([math.inf, math.inf, -0.0, 0.0, -1.7e308, -math.inf], "lower"),
        ([1.0, math.nextafter(1, 0), math.nextafter(1, 2), 1.0, 5e-324, 0.0], "higher"),
        (np.random.default_rng(0).normal(size=MAX_ROWS).round(1).tolist(), "lower"),
        ([7, 7], "higher"),
    ],
)
def test_users_scores_keep_their_order_and_ties(explain, scores, direction):
    labels = [index % 2 == 0 for index in range(len(scores))]
    page = explain(Lesson(labels, scores, direction), width=340)
    expected = pairs_in_python(labels, scores if direction == "higher" else [-score for score in scores])
    assert f"All {len(scores)} of your rows" in page.inner_text(".own")
    assert pairs_on_page(page) == expected
    page.click("#step")
    first, sign = (max(scores), "≥") if direction == "higher" else (min(scores), "≤")
    assert page.get_attribute("#threshold", "aria-valuetext").startswith(f"Flag {sign}")
    assert read(page, "#tp")[0] + read(page, "#fp")[0] == scores.count(first)
    assert fits_the_screen(page)
    page.fill("#squash", "4")
    assert pairs_on_page(page) == pairs_in_python(*dots_on_page(page)) == expected


def test_a_sample_is_labelled_as_one_beside_the_full_figures(explain):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, full=FullData(1200, 98_800, 0.77712, 0.0934)))
    assert "A sample: 8 of your 100,000 rows" in page.inner_text(".own")
    assert read(page, "#full") == [1200, 98_800, 0.7771, 0.0934, 4, 4, 0.8125, 0.8542]
    assert not page.is_visible(".if-edited")
    page.click("#add-positive")
    assert page.is_visible(".if-edited")
    page.click("text='Your sample'")
    assert pairs_on_page(page) == (13, 0, 3)


def test_whole_data_shown_without_its_weights_says_so(explain):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, full=FullData(4, 4, 0.7, 0.6)))
    assert "All 8 of your rows" in page.inner_text(".own")
    assert "whatever its weight" in page.inner_text(".own")


@pytest.mark.parametrize("name", ["</script><b>", "$x_1$", "_hidden", "日本語" * 100, '"><i> {{ 1 + 1 }} &amp;'])
def test_names_stay_text_and_break_no_layout(explain, name):
    page = explain(Lesson(EIGHT_LABELS, EIGHT_SCORES, "higher", name, name, name, FullData(9, 10**10, 1, 1)), width=340)
    assert page.locator(".name").all_text_contents() == [name] * 3
    assert page.get_attribute(".name", "title") == name
    assert pairs_on_page(page) == (13, 0, 3)
    assert fits_the_screen(page)


def test_a_name_that_is_not_valid_unicode_is_still_written(tmp_path):
    write_explainer(tmp_path / "page.html", Lesson(EIGHT_LABELS, EIGHT_SCORES, score_name="caf\udce9"))
    assert "caf&#56553;" in (tmp_path / "page.html").read_text("utf-8")


def test_the_page_does_not_depend_on_the_order_of_the_rows(tmp_path):
    write_explainer(tmp_path / "a.html", Lesson(EIGHT_LABELS, EIGHT_SCORES))
    write_explainer(tmp_path / "b.html", Lesson(np.array(EIGHT_LABELS[::-1]), np.array(EIGHT_SCORES[::-1])))
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(("name", "cause"), [("absent/page.html", "folder does not exist"), (".", "is a folder")])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_explainer(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_sweep_table_shows_its_last_column_at_any_width(explain):
    page = explain()
    for width in (360, 768, 965, 1024):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.locator("#sweep-frame").evaluate("frame => frame.scrollWidth <= frame.clientWidth"), width
