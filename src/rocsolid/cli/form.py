"""The options that choose how results are printed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from rocsolid.cli.parameters import OUTPUT, SWITCH
from rocsolid.cli.printing import show
from rocsolid.cli.values import given
from rocsolid.display.document import Document, Heading
from rocsolid.display.forms import render
from rocsolid.display.result import Result
from rocsolid.errors import InputError, option


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Form:
    """How results are printed."""

    json: Annotated[bool, SWITCH] = False
    """Print the result as JSON and nothing else."""
    markdown: Annotated[bool, SWITCH] = False
    """Print it as Markdown, as for a pull request."""
    latex: Annotated[bool, SWITCH] = False
    """Print it as LaTeX, as for a paper."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if len(forms := list(given(self))) > 1:
            raise InputError(f"{option(forms[1])} does not go with {option(forms[0])}. Pass one of the two.")

    def show(self, results: Mapping[str, Result]) -> None:
        """Prints one result, or several under their names."""
        if self.json:
            data = {name: result.to_dict() for name, result in results.items()}
            show(json.dumps(data if len(data) > 1 else data.popitem()[1], indent=2, allow_nan=False))
            return
        document: Document = []
        for name, result in results.items():
            document += [*[Heading(f"== {name} ==")] * (len(results) > 1), *result.describe()]
        show(render(document, next(iter(given(self)), "text")))
