"""Every result shows in a notebook as HTML in which the user's text stays text."""

from html.parser import HTMLParser

import pytest

import rocsolid
from tests.display.results import AWKWARD, KINDS, result

CALLS = {
    "evaluation": ["roc_auc", "pairs", "mann_whitney", "best", "calibration"],
    "comparison": ["roc_auc"],
    "multiclass": ["roc_auc"],
    "breakdown": ["mean", "cross"],
    "monitor": [],
}


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", KINDS)
def test_a_result_and_those_of_its_calls_are_tables_and_paragraphs(name):
    found = result(name, AWKWARD)
    for shown in (found, *(getattr(found, call)() for call in CALLS[name]), rocsolid.sample_size(auc=0.75, power=0.9)):
        page = Page(shown._repr_html_())
        assert page.tags <= {"div", "p", "strong", "em", "table", "thead", "tbody", "tr", "th", "td"}
        assert any(map(str.isdigit, page.text))
    assert name == "monitor" or AWKWARD[0] in Page(found._repr_html_()).text
