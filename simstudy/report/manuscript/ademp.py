"""A study's methods text: aims, data-generating mechanisms, estimands, methods and performance measures,
in the order of Morris, White & Crowther (2019). Then what failed, the software, and the result in brief."""

from collections import Counter, defaultdict
from pathlib import PurePath

import numpy as np

import simstudy
from simstudy.config.automatic import Automatic
from simstudy.config.columns import METHOD_KEYS
from simstudy.config.schema import Config
from simstudy.errors import counted
from simstudy.measures import Measure
from simstudy.methods import Method, UserMethod
from simstudy.report.analysis.words import joined
from simstudy.report.formats import one_line
from simstudy.report.manuscript.citing import StudyBibliography
from simstudy.report.manuscript.mechanisms import mechanism_paragraphs, settings_in_use
from simstudy.report.manuscript.values import either, option_words
from simstudy.report.monte_carlo import precision_sentences
from simstudy.report.overview import estimate_text, sameness
from simstudy.report.rule_descriptions import rule_sentences
from simstudy.report.summary import Summary, recipe_labels
from simstudy.retention import Major, Rule
from simstudy.smoothers.none import NoSmoothing
from simstudy.store.manifest import method_key

ADEMP = "Morris, White & Crowther (2019)"
_PURPOSES = {
    "estimator": "The correlations were estimated by",
    "smoother": "An indefinite matrix was treated by",
    "rule": "The number of dimensions was decided by",
}
_PLURALS = {"estimator": "estimators of correlations", "smoother": "smoothers", "rule": "retention rules"}
# Where a method's name or title would not tell a reader what it is.
_TITLES = {
    "major": "simstudy's rule 'major'",
    "pearson": "Pearson's coefficient",
    "tetrachoric": "the tetrachoric coefficient",
    "polychoric": "the polychoric coefficient",
    "higham": "the nearest correlation matrix",
    "higham_weighted": "the weighted nearest correlation matrix",
    "knol_berger": "raising its negative eigenvalues",
    "bentler_yuan": "scaling down the correlations of the items at fault",
    "ridge": "linear shrinkage towards the identity matrix",
}
_UNSMOOTHED = {
    "miss": "no smoothing, so that a rule which needs it gave no answer",
    "keep": "no smoothing, so that the rules read it as it was",
}
_INATTENTIVE = "persons who seemed not to answer by content"
# By the first word of a measure's name.
_TARGETS = {"correlation": "correlations of the latent responses", "loading": "loadings"}
_SOFTWARE = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}
_SHARED_REFERENCES = ("normal", "coin_flip")  # of parallel analysis: those that depend only on the sizes
_MOST_RANKED = 12


def sections(summary: Summary, works: StudyBibliography) -> dict[str, list[str]]:
    """The paragraphs under each heading."""
    config = summary.config
    return {
        "Aims": [*unfinished(summary), _aims(config, works)],
        "Data-generating mechanisms": mechanism_paragraphs(config, works),
        "Estimands": [_estimands(summary)],
        "Methods": [_methods(summary, works), *_rule_details(summary), *_sampling(config, works)],
        "Performance measures": [_measures(summary, works), _monte_carlo_error(config, works)],
        "Failures": [_failures(summary)],
        "Seed and software": [_software(summary)],
        "Result in brief": [result_in_brief(summary)],
    }


def unfinished(summary: Summary) -> list[str]:
    """A paragraph on what is missing, or none."""
    if summary.complete:
        return []
    finished = summary.by_recipe("replications").min(axis=1)
    planned = len(finished) * summary.config.replications
    state = f"all methods have analysed {finished.sum():,} of its {planned:,} data sets"
    if finished.sum() == planned:
        state = "some values of its measures have not been computed"
    lines = [
        f"THIS STUDY IS INCOMPLETE: {state}. It is unfinished, or it is a shard that has not been merged "
        "with the others. The text describes the plan, and the results are of the replications so far.",
    ]
    if damaged := summary.store.damaged:
        lines.append(f"{counted(len(damaged), 'damaged block')} had to be left out.")
    return [" ".join(lines)]


def _of_kind(config: Config, kind: str) -> list[Method]:
    return list({method.name: method for its, _, method in config.methods() if its == kind}.values())


def _aims(config: Config, works: StudyBibliography) -> str:
    counts = {kind: len(_of_kind(config, kind)) for kind in reversed(METHOD_KEYS)}
    compared = [f"{count} {_PLURALS[kind]}" for kind, count in counts.items() if count > 1]
    aim = (
        f"compared {joined(compared)} in how often they lead to"
        if compared
        else "asked how often a rule finds"
    )
    lines = [f"The study '{config.name}' {aim} the true number of dimensions of a set of items."]
    if config.measures:
        lines.append(f"It also measured {joined(dict.fromkeys(map(_quantity, config.measures)))}.")
    if factors := config.design.varied_factors():
        lines.append(f"We asked how the results depend on the design's {joined(map(repr, factors))}.")
    return " ".join([*lines, f"The description follows the ADEMP scheme{works.cite(ADEMP)}."])


def _estimands(summary: Summary) -> str:
    lines = ["The target was the true number of dimensions of each data set's population."]
    if summary.truths:
        lines.append(f"It was {summary.truth_range or either(list(map(str, summary.truths)))}.")
    for rule in _of_kind(summary.config, "rule"):
        if isinstance(rule, Rule) and rule.scored_level != "verdict":
            lines.append(
                f"Where a population had two levels, '{rule.name}' was scored against the "
                f"{rule.scored_level} one."
            )
    subjects = {measure.method.partition("_")[0] for measure in summary.config.measures}
    if further := [target for subject, target in _TARGETS.items() if subject in subjects]:
        lines.append(f"Further targets were that population's {joined(further)}.")
    return " ".join(lines)


def _methods(summary: Summary, works: StudyBibliography) -> str:
    config, lines = summary.config, []
    for kind, purpose in _PURPOSES.items():
        in_tables = _is_in_tables(summary, kind)
        described = [_method(method, works, in_tables) for method in _of_kind(config, kind)]
        if len(described) == 1:
            lines.append(f"{purpose} {described[0]}.")
        else:
            numbered = (f"({number}) {words}" for number, words in enumerate(described, start=1))
            lines.append(f"{purpose} each of these: {'; '.join(numbered)}.")
    rules = {recipe.rule.name: recipe.rule for recipe in config.recipes}
    if direct := [f"'{name}'" for name, rule in rules.items() if not rule.reads_matrix]:
        lines.append(f"No estimator or smoother plays a part in {joined(direct)}.")
    if any(getattr(rule, "reference", None) in _SHARED_REFERENCES for rule in rules.values()):
        lines.append(
            "Reference data that depend only on the sizes were drawn once for each size, so their sampling "
            "error is common to the replications, and is not part of the Monte Carlo errors."
        )
    if len(config.analysis) > 1:
        lines.append(f"The combinations were {joined(recipe_labels(config))}.")
    if len(config.recipes) > 1:
        lines.append("Every method was given the same data sets.")
    return " ".join(lines)


def _is_in_tables(summary: Summary, kind: str) -> bool:
    """Whether any table names the methods of this kind. One that all rows share is usually left out."""
    config = summary.config
    tables = config.tables.show.values() if config.tables else []
    if any(kind in (*table.rows, *table.columns) for table in tables):
        return True
    measures = ["correct", *(measure.name for measure in config.measures)]
    shown = {
        name for each in measures for label in summary.method_labels(each) for name in label.split(" / ")
    }
    methods = _of_kind(config, kind)
    return len(methods) > 1 or methods[0].name in shown


def _rule_details(summary: Summary) -> list[str]:
    """A paragraph, or none if every rule's name and options say what it does."""
    rules = list({recipe.rule.name: recipe.rule for recipe in summary.config.recipes}.values())
    majors = [rule for rule in rules if isinstance(rule, Major)]
    # The accuracy that was measured is that of today's network, and a stored study may have had another.
    is_current = all(
        summary.manifest.definitions[method_key("rule", rule.name)]["version"] == rule.definition()["version"]
        for rule in majors
    )
    lines = rule_sentences(rules, with_accuracy=is_current)
    if screening := [f"'{rule.name}'" for rule in majors if not rule.keep_persons and is_current]:
        lines.append(f"Before counting, {joined(screening)} set aside any {_INATTENTIVE}.")
        if len(screening) < len(rules):
            lines.append("The other rules used all persons.")
    return [" ".join(lines)] if lines else []


def _sampling(config: Config, works: StudyBibliography) -> list[str]:
    """A paragraph on what the methods made of weights and clusters, or none if no sample has any."""
    settings, lines = settings_in_use(config), []
    if "selection" in settings:
        lines.append(
            "Where the methods were given weights, the correlations were weighted, and the design effect of "
            f"the weights{works.cite('Kish (1965)')} lowered the sample size that a rule assumed."
        )
    if "clusters" in settings:
        lines.append(
            "Where the methods were given clusters, the design effect of the clusters on the items' "
            f"covariances{works.cite('Rao & Scott (1981)')} lowered the sample size that a rule assumed."
        )
    unable = dict.fromkeys(f"'{each.rule.name}'" for each in config.recipes if each.rule.needs_simple_sample)
    if lines and unable:
        lines.append(f"There, {joined(unable)} could give no answer.")
    return [" ".join(lines)] if lines else []


def _method(method: Method, works: StudyBibliography, in_tables: bool) -> str:
    """Its title, with its name in the tables, all its options and its source."""
    if isinstance(method, Automatic):
        return "the tetrachoric coefficient for binary items, the polychoric for ordinal ones" + (
            f"{works.cite('Olsson (1979)')}, and otherwise Pearson's"
        )
    title = _TITLES.get(method.method) or getattr(method, "title", f"the method '{method.method}'")
    if isinstance(method, UserMethod):
        title = _own_function(method)
    if isinstance(method, NoSmoothing):
        title = _UNSMOOTHED[method.indefinite]
    needs_name = bool(method.label) or method.name not in title
    return title + _particulars(method, works, named=in_tables and needs_name)


def _own_function(method: Method) -> str:
    return f"our own function {PurePath(method.method).name}"  # the folders are the author's own affair


def _particulars(method: Method, works: StudyBibliography, named: bool) -> str:
    """The bracket after a method's title: its name in the tables if `named`, its options and its source."""
    options = method.model_dump(mode="json", exclude={"method", "label", "model"})
    options |= options.pop("options", {})
    remarks = [f"'{method.name}' in the tables" if named else "", option_words(options)]
    return works.cite(method.citation, "; ".join(filter(None, remarks)))


def _quantity(measure: Measure) -> str:
    return f"'{measure.name}'" if isinstance(measure, UserMethod) else f"the {measure.quantity}"


def _measures(summary: Summary, works: StudyBibliography) -> str:
    lines = [
        "We report the percent of replications with the right number of dimensions, with too few, with too "
        "many and with no answer. These sum to 100. The bias and the mean absolute error (mae) of that "
        "number are of the replications with an answer."
    ]
    scored = defaultdict(list)
    for measure in summary.config.measures:
        is_own = isinstance(measure, UserMethod)
        title = f"the values of {_own_function(measure)}" if is_own else f"the {measure.title}"
        lines.append(f"We averaged {title}{_particulars(measure, works, named=True)}.")
        if measure.method.startswith("loading_") and not is_own and not measure.model:
            lines.append(
                "The loadings were principal axes of the smoothed matrix, with the true number of factors, "
                "rotated towards the true loadings."
            )
        lines += sameness(summary, measure.name)
        if model := measure.model:
            scored[f"{model.method} model{_particulars(model, works, named=False)}"].append(
                f"'{measure.name}'"
            )
    for model_words, names in scored.items():
        lines.append(f"For {joined(names)}, we fitted the {model_words}, without any {_INATTENTIVE}.")
    return " ".join(lines)


def _monte_carlo_error(config: Config, works: StudyBibliography) -> str:
    lines = [
        f"Rates have 95% score intervals{works.cite('Wilson (1927)')}, which keep a width at 0 and 100 "
        "percent, and err on the wide side where unlike conditions are pooled. Means have Monte Carlo "
        "standard errors from the variation within conditions, and 95% t intervals in the figures.",
        *precision_sentences(config.replications),
    ]
    return " ".join(lines)


def _failures(summary: Summary) -> str:
    counts, recipes = summary.counts, summary.representatives("failed")
    distinct = list(recipes.values())  # a rule that reads no matrix ran once, whatever the smoothers
    done, failed = (summary.by_recipe(column)[:, distinct].sum() for column in ("replications", "failed"))
    lines = [f"All {done:,} analyses gave an answer." if done else "No analysis has been run."]
    if failed:
        lines = [
            f"Of {done:,} analyses, {failed:,} gave no answer. They count as wrong, stay in the denominator, "
            "and were not drawn again.",
            *_failures_by_method(summary, recipes),
        ]
    if draws := summary.by_recipe("impossible_draws").max(axis=1).sum():
        lines.append(
            f"{draws:,} draws of parameters gave an impossible population, and were repeated before any "
            "response existed."
        )
    if dropped := summary.by_recipe("dropped_items").max(axis=1).sum():
        lines.append(f"In {counted(dropped, 'data set')}, an item without variance was left out.")
    if fallback := counts["fallback"].sum():
        lines.append(f"In {fallback:,} of the analyses, the smoother used its fallback solver.")
    for measure in summary.config.measures:
        cells = summary.by_method(measure.name)
        for method, lacking in (cells["replications"] - cells["n"]).items():
            if lacking:
                lines.append(
                    f"Under {method}, '{measure.name}' had no value in {counted(lacking, 'data set')}."
                )
    return " ".join(lines)


def _failures_by_method(summary: Summary, recipes: dict[str, int]) -> list[str]:
    labels = {position: name for name, position in recipes.items()}
    reasons: dict[int, Counter[str]] = defaultdict(Counter)
    for (recipe, message), count in sorted(summary.errors.items()):
        if recipe in labels:
            reasons[recipe][one_line(message).rstrip(".")] += count
    done = summary.by_recipe("replications").sum(axis=0)
    lines = []
    for recipe, counts in sorted(reasons.items(), key=lambda entry: -entry[1].total())[:_MOST_RANKED]:
        reason, count = counts.most_common(1)[0]
        which = "The reason" if len(counts) == 1 else f"The commonest reason, in {count:,},"
        lines.append(
            f'Under {labels[recipe]}, {counts.total():,} of {done[recipe]:,} failed. {which} was "{reason}".'
        )
    if len(reasons) > _MOST_RANKED:
        lines.append(f"{counted(len(reasons) - _MOST_RANKED, 'other method')} failed less often.")
    return lines


def _software(summary: Summary) -> str:
    setups = []
    for environment in summary.manifest.environments:
        versions = {name: value for name, value in environment.items() if name != "platform"}
        named = joined(f"{_SOFTWARE.get(name, name)} {value}" for name, value in versions.items())
        setups.append(f"{named} on {environment['platform']}" if "platform" in environment else named)
    return (
        f"The seed was {summary.config.seed}. Each data set's own seed was derived from it, the condition "
        "and the number of the replication, so the results do not depend on the order of the work. "
        f"The study was run with {'; and in part with '.join(setups)}. "
        f"The tables and figures were made with simstudy {simstudy.__version__}."
    )


def result_in_brief(summary: Summary) -> str:
    """One sentence with each method's percent correct, the best first."""
    cells = summary.by_method("correct").dropna(subset="value")
    if cells.empty:
        return "There is no result yet."
    order = np.argsort(-cells["value"].to_numpy(), kind="stable")
    rates = [f"{estimate_text(summary, 'correct', cells.iloc[n])} for {cells.index[n]}" for n in order]
    scope = "all conditions" if summary.complete else "the replications so far"
    return (
        f"Over {scope}, the percent with the right number of dimensions, with its 95% Monte Carlo interval, "
        f"was {joined(rates, _MOST_RANKED)}."
    )
