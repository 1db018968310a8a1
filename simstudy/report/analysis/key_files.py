"""A key as a file that `--scales` reads, and its model in lavaan's syntax."""

import glob
import re

import yaml

from simstudy.analysis.key import Key
from simstudy.analysis.sampling import Sampling
from simstudy.fitting.confirmatory.criterion import EstimatorName
from simstudy.fitting.confirmatory.pattern import Form

_KEY_HEADING = """\
# Each item under the exploratory factor on which it loads most. A minus marks a reversed item.
# Test this key on other persons than those it was found in: it was made to suit them.
"""
_CALLS = {
    "WLSMV": 'data = responses, ordered = TRUE, estimator = "WLSMV", missing = "pairwise"',
    "MLM": 'data = responses, estimator = "MLM"',
    "ML": "sample.cov = correlations, sample.nobs = persons",
}
_RESERVED_IN_R = frozenset(
    "if else repeat while function for next break in TRUE FALSE NULL Inf NaN NA".split()  # noqa: SIM905
)


def key_yaml(key: Key) -> str:
    scales = {
        scale: [_entry(key.items[item], key.signs[item, number]) for item in key.members(number)]
        for number, scale in enumerate(key.scales)
    }
    text = yaml.safe_dump(
        {"scales": scales}, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
    return _KEY_HEADING + text


def _entry(name: str, sign: float) -> str:
    """A name that starts with a minus of its own is written as a pattern."""
    pattern = f"[{name[0]}]{glob.escape(name[1:])}" if name[0] in "-\N{MINUS SIGN}\N{EN DASH}" else name
    return f"-{pattern}" if sign < 0 else pattern


def lavaan_syntax(key: Key, form: Form, estimator: EstimatorName, sampling: Sampling | None) -> str:
    """With the items' names as R's `read.csv` changes them."""
    names = _r_names([*key.items, *key.model(form).factor_names])
    items, factors = names[: len(key.items)], names[len(key.items) :]
    members = [[items[item] for item in key.members(scale)] for scale in range(len(key.scales))]
    general = {"correlated": [], "second_order": [factors[:-1]], "bifactor": [items], "one": [items]}[form]
    indicators = general if form == "one" else [*members, *general]
    lines = [f"{factor} =~ {' + '.join(own)}" for factor, own in zip(factors, indicators, strict=True)]
    lines += [f"{items[first]} ~~ {items[second]}" for first, second in key.dependent]
    options = f"{_CALLS[estimator]}, std.lv = TRUE" + (", orthogonal = TRUE" if form == "bifactor" else "")
    if sampling and sampling.weights:
        options += f', sampling.weights = "{_r_names([sampling.weights])[0]}"'
    if sampling and sampling.cluster:
        options += f', cluster = "{_r_names([sampling.cluster])[0]}"'
    if sampling and sampling.weights and sampling.cluster:
        lines.insert(0, "# Lavaan 0.7 may refuse weights and clusters together.")
    return "\n".join([f'# lavaan::cfa(readLines("lavaan.txt"), {options})', *lines, ""])


def _r_names(names: list[str]) -> list[str]:
    """As `make.names(unique = TRUE)` gives them."""
    found: list[str] = []
    for name in names:
        start = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
        valid = start + re.sub(r"[^\w.]", ".", name) + ("." if name in _RESERVED_IN_R else "")
        candidates = (valid, *(f"{valid}.{copy}" for copy in range(1, len(found) + 1)))
        found.append(next(candidate for candidate in candidates if candidate not in found))
    return found
