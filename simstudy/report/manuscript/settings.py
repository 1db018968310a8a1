"""One population's settings and faults, as clauses.

They are read as the config writes them, so that no file or function of the user's is needed. A setting or a
fault without a wording here is named with its options.
"""

from pathlib import PurePath
from string import Formatter
from typing import Any

from pydantic_core import to_jsonable_python

from simstudy.populations.faults import FAULTS
from simstudy.report.analysis.words import joined
from simstudy.report.manuscript.citing import StudyBibliography
from simstudy.report.manuscript.values import item_words, option_words, value_words

# The clauses come in this order. A section's wording, such as that of `facets`, gets its options.
_SETTINGS = {
    "matrix": "the latent responses were normal, with the correlation matrix {}",
    "factors": "the number of factors was {}",
    "items_per_factor": "the number of items per factor was {}",
    "loadings": "the standardised loadings were {}",
    "factor_correlations": "the correlations of the factors were {}",
    "cross_loadings": "items had cross-loadings {}",
    "general_loadings": "a general factor, uncorrelated with the others, had loadings of {}",
    "facets": "each factor had uncorrelated facets {}",
    "noise_items": "the number of further items without a major loading was {}",
    "dimensions": "the true number of dimensions was set to {}",
    "link": "the errors were {}",
    "trait_skew": "the skewness of the factors was {}",
    "minor_factors": "minor factors added misfit {}",
    "dependent_pairs": "pairs of items had correlated errors {}",
    "testlets": "testlets of items had correlated errors {}",
    "categories": "the number of response categories was {}, with thresholds that divided the latent "
    "responses' range of -2.5 to 2.5 evenly",
    "thresholds": "the latent responses were cut at thresholds of {}",
    "threshold_shift": "each item's thresholds were shifted by {}",
    "alternate_thresholds": "every second item's thresholds were negated",
    "guessing": "the lower asymptote (guessing) was {}",
    "missing": "responses were missing completely at random with probability {}",
    "booklets": "persons took booklets of items {}",
    "groups": "the persons were in groups {}, which the rules pooled",
    "clusters": "the persons were in clusters {}",
    "selection": "persons entered the sample with unequal chances, whose inverses were their weights {}",
    "withhold": "the methods were not given the {}",
}
# Some settings mean something else where the responses are real.
_OF_REAL_DATA = {
    "data": "persons and items were drawn without replacement from the real responses in {}, so the Monte "
    "Carlo errors hold for that file, and not for other samples",
    "reading": "the file was read with options {}",
    "scales": "the key of the scales was {}",
    "factors": "each data set had {} of the key's scales",
    "items_per_factor": "the number of items drawn from each scale was {}",
    "dimensions": "the true number of dimensions was taken to be {}",
    "categories": "the answers were merged into at most {} categories",
    "missing": "further responses were missing completely at random with probability {}",
}
KEYS_CLAIM = (
    "the true number of dimensions was the number of scales drawn, which is the key's claim and no fact"
)
_PERSONS = "a share of {share} of the persons"
_FAULTS = {
    "shuffled_items": "the form had the items in a random order",
    "reversed_items": "reverse wording applied to {items}, which were analysed as they were answered",
    "acquiescence": "an acquiescence factor had a loading of {loading} on {items}",
    "wording_factors": "wording factors had loadings of {loading} and correlations of {correlation}",
    "rescaling": "the measurements of {items} were multiplied by {scale} and shifted by {location}",
    "limits": "the measurements of {items} were held within limits",
    "no_symptom": _PERSONS + " had the least of the trait on every item",
    "misreading": _PERSONS + " answered the reversed items as if they were not reversed",
    "random_answers": _PERSONS + " answered at random",
    "straight_lining": _PERSONS + " kept giving one and the same answer",
    "routing": "the sum score on {router} sent each person to one of several modules (modules = {modules})",
    "skipping": _PERSONS + ", those lowest on a screener of {screener}, skipped {items} outside it, which "
    "were recorded as {rest}",
    "time_limit": _PERSONS
    + " ran out of time after a share of {reached} of the form, and the rest was {rest}",
    "wild_values": "for {persons} of the persons, the measurements of {items} were multiplied by {times}",
}
# The wordings for a fault in which this option is not at its default.
_FAULTS_WITH = {
    ("reversed_items", "recoded"): "reverse wording applied to {items}, which were recoded for the analysis",
    ("random_answers", "reached"): _FAULTS["random_answers"] + " after a share of {reached} of the form",
    ("straight_lining", "reached"): _FAULTS["straight_lining"] + " after a share of {reached} of the form",
}
_FILES = ("data", "matrix", "scales")
_ITEM_CHOICES = ("items", "router", "screener")
_NOT_SETTINGS = ("method", "label", "options", "faults")


def population_clauses(section: Any, works: StudyBibliography) -> list[str]:
    """`section` is a `population` with its `$name`s filled in."""
    section = section if isinstance(section, dict) else {"method": section}
    settings = {key: value for key, value in section.items() if key not in _NOT_SETTINGS}
    kind = str(
        section.get("method") or next((key for key in ("data", "matrix") if key in section), "factors")
    )
    clauses = []
    if ":" in kind:
        options = works.cite("", option_words(section.get("options", {})))
        clauses.append(f"the data came from our own function {PurePath(kind).name}{options}")
    elif kind == "factors":
        clauses.append("the data came from a common factor model")
        if settings.get("factors") not in (0, 1):
            settings.setdefault("factor_correlations", 0)
    wordings = _SETTINGS
    if "data" in settings:
        wordings = _OF_REAL_DATA | {key: text for key, text in _SETTINGS.items() if key not in _OF_REAL_DATA}
    for key in dict.fromkeys([*(key for key in wordings if key in settings), *settings]):
        wording = wordings.get(key, f"the setting '{key.replace('_', ' ')}' was {{}}")
        clauses.append(_setting(key, settings[key], wording, works))
    if truth_is_claimed(section):
        clauses.append(KEYS_CLAIM)
    if kind in ("factors", "matrix") and not settings.keys() & {"thresholds", "categories"}:
        clauses.append("the items were continuous")
    return [*filter(None, clauses), *fault_clauses(section.get("faults", []), works)]


def truth_is_claimed(section: Any) -> bool:
    """Whether the population is real data whose true number of dimensions comes from their key."""
    return isinstance(section, dict) and "data" in section and "dimensions" not in section


def _setting(key: str, value: Any, wording: str, works: StudyBibliography) -> str:
    """Empty for one that is switched off."""
    if value is False or value == []:
        return ""
    if key == "minor_factors" and isinstance(value, dict):
        source = "Lim & Jahng (2019)" if "variance" in value else "Tucker, Koopman & Linn (1969)"
        return wording.format(works.cite(source, option_words(value)).strip())
    if key == "thresholds" and value is not None:
        return f"{wording.format(value_words(value))}, which made {_items_cut_by(value)}"
    if key in _FILES and isinstance(value, str):
        return wording.format(PurePath(value).name)  # the folders are the author's own affair
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return wording.format(joined(value))
    return wording.format(value_words(value))


def _items_cut_by(thresholds: Any) -> str:
    """The kinds of item that `thresholds` make, which are shared or are a list for each item."""
    shared = thresholds if isinstance(thresholds, list) else [thresholds]
    of_items = shared if all(isinstance(each, list) for each in shared) else [shared]
    kinds = [
        {0: "continuous items", 1: "binary items"}.get(count, f"items with {count + 1} ordered categories")
        for count in sorted(set(map(len, of_items)))
    ]
    return joined(kinds)


def fault_clauses(written: Any, works: StudyBibliography) -> list[str]:
    """In the order in which the faults act."""
    listed = written if isinstance(written, list) else [written]
    entries = [entry if isinstance(entry, dict) else {"method": entry} for entry in listed if entry]
    order = list(FAULTS.members)
    clauses = [_fault(entry, works) for entry in sorted(entries, key=lambda e: order.index(e["method"]))]
    # One that is listed twice acts twice.
    return [
        f"{clause}, and that again" if clause in clauses[:number] else clause
        for number, clause in enumerate(clauses)
    ]


def _fault(entry: dict[str, Any], works: StudyBibliography) -> str:
    """One fault's clause. The options that its wording leaves out follow in a bracket, with its source."""
    method = entry["method"]
    kind = FAULTS.members[method]
    defaults = to_jsonable_python(dict(kind.model_construct()))
    options = defaults | entry
    changed = [name for name in entry if entry[name] != defaults.get(name)]
    wording = _FAULTS.get(method, f"the responses had the fault '{method.replace('_', ' ')}'")
    worded = [name for name in changed if (method, name) in _FAULTS_WITH]
    if worded:
        wording = _FAULTS_WITH[method, worded[0]]
    named = [name for _, name, _, _ in Formatter().parse(wording) if name]
    words = {name: (item_words if name in _ITEM_CHOICES else value_words)(options[name]) for name in named}
    # A wording implies the defaults that it does not name.
    shown = changed if method in _FAULTS else options
    others = {name: options[name] for name in shown if name not in (*named, *worded, *_NOT_SETTINGS)}
    return wording.format(**words) + works.cite(kind.citation, option_words(others))
