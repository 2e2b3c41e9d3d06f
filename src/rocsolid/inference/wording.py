"""The sentences in which a report says how its intervals were made. docs/methods.md has the same at more length."""

from collections.abc import Iterator, Mapping, Set

from rocsolid.display import numbers

_INFLUENCE = (
    "Standard errors came from each figure's influence function, which extends the estimator of DeLong, DeLong and "
    "Clarke-Pearson (1988) to any figure."
)
_BETA = (
    "Each end of a beta interval allows for one more observation that pulls the figure toward that end. With the "
    "figure's range scaled to run from 0 to 1 and the end toward 1, for a value θ of variance V and "
    "k = (1 \N{MINUS SIGN} θ) / (1 \N{MINUS SIGN} θ + m₁), the end is a quantile of the beta distribution with mean "
    "1 \N{MINUS SIGN} k (1 \N{MINUS SIGN} θ) and variance k² (V + k m₂), by the formula of Paulson (1942). Here m₁ and "
    "m₂ are the mean and the mean square of the added observation's influence, each from the class where it is larger. "
    "With chance 1/8 that observation takes the most extreme score, and otherwise the score of a random observation of "
    "the other class at which it pulls toward the end. For a proportion this is nearly the interval of Clopper and "
    "Pearson (1934), and it follows Fay and Feuer (1997) in adding one adverse observation. Its extension to other "
    'figures, with the allowances below, is rocsolid\'s own and rests on simulation; the page "Intervals" of its '
    "manual gives every step."
)
_KINDS = {
    "beta": ("beta intervals", _INFLUENCE, _BETA),
    "delong": ("Wald intervals", _INFLUENCE, "A Wald interval is the value ± z standard errors, cut at its range."),
    "bootstrap": (
        "bootstrap intervals",
        "The bootstrap drew each independent unit a Poisson(1) number of times (Hanley and MacGibbon, 2006), and gave "
        "the standard errors and bias-corrected percentile intervals (Efron, 1981).",
    ),
}
# These hold for all figures of the same rows.
_OF_ROWS = {
    "weights": (
        "The added observation has the typical weight of its class, Σw² / Σw, or if more that of the other class at "
        "its score, times the ratio of the classes' weights where their scores meet."
    ),
    "clusters": (
        "Under clusters it counts for √(d n) observations, for the design effect d and the typical cluster's size n, "
        "and the quantile is Student's."
    ),
}
_OF_FIGURES = {
    "rule": (
        "For {}, the threshold was first held fixed, and each end then widened by the change in the figure on moving "
        "the threshold's limit by √2 or 2 of its standard errors (after Woodruff, 1952)."
    ),
    "best": (
        "For {}, the end on the worse side starts from a value that is worse by s max(0.5, 0.8 min(s / g, 1)^(1/3)), "
        "for the standard error s and the gain g over chance, since the best of many thresholds flatters a model."
    ),
    "odds": "For {}, the interval is that of the numerator's share of both rates, turned into odds.",
    "mean": "For {}, the added observation is the one that moves the mean most.",
}


def in_words(names: list[str]) -> str:
    """Joins some names as a sentence lists them."""
    return " and ".join([", ".join(names[:-1]), names[-1]] if names[1:] else names)


def on_intervals(figures: Mapping[str, Set[str]], method: str = "beta", level: float = 0.95) -> Iterator[str]:
    """Says how the intervals of some figures were made, given each one's name and what its interval allows for.

    A definition is a sentence of its own, so that a report can say it once for all its figures.
    """
    kind, *definitions = _KINDS[method.removeprefix("clustered ")]
    yield f"For {in_words(list(figures))}, we give {numbers.level(level)} {kind}."
    yield from definitions
    yield from (text for trait, text in _OF_ROWS.items() if any(trait in own for own in figures.values()))
    for trait, text in _OF_FIGURES.items():
        if names := [name for name, own in figures.items() if trait in own]:
            yield text.format(in_words(names))
