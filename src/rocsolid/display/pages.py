"""Templates rendered to single HTML files that open offline.

A page extends `base.html` and names its own files in `styles` and `scripts`, which are inlined.
"""

import base64
import hashlib
import os
from functools import cache
from typing import TYPE_CHECKING

from rocsolid.display.palette import COLOURS
from rocsolid.runtime.outputs import written_atomically

if TYPE_CHECKING:
    from jinja2 import Environment


def write_page(path: str | os.PathLike[str], template: str, **context: object) -> None:
    """Renders `template` to the file `path`. Text in `context` stays text."""
    with written_atomically(path) as draft:
        page = _environment().get_template(template).render(context)
        # A name taken from a file system can hold a lone surrogate, which UTF-8 cannot.
        draft.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")


@cache
def _environment() -> "Environment":
    import jinja2

    loader = jinja2.PackageLoader("rocsolid.display")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["colours"] = COLOURS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "sort_keys": True}
    environment.filters["source"] = lambda name: loader.get_source(environment, name)[0]
    environment.filters["digest"] = _digest
    return environment


def _digest(script: str) -> str:
    """Returns the name by which a Content-Security-Policy lets this script run, and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
