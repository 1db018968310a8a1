"""Take a sample or a matrix to its evidence, and gather the result."""

import numpy as np
from threadpoolctl import threadpool_limits

from simstudy.analysis import cautions, validity
from simstudy.analysis.answers import Answer
from simstudy.analysis.bootstrap import bootstrap
from simstudy.analysis.choices import Plan, SampleChoices
from simstudy.analysis.composites import Composite, find_composites
from simstudy.analysis.confirmation import confirm
from simstudy.analysis.correlations import ItemCorrelations, correlate
from simstudy.analysis.groups import compare_groups
from simstudy.analysis.holdout import hold_out
from simstudy.analysis.key import Key
from simstudy.analysis.keyed import key_of, matrix_for
from simstudy.analysis.minor import minor_dimensions
from simstudy.analysis.nesting import Nesting
from simstudy.analysis.persons import PersonResults, person_results
from simstudy.analysis.power import estimate_power
from simstudy.analysis.power_study import PowerStudy, require_study
from simstudy.analysis.result import Analysis
from simstudy.analysis.sample import Sample
from simstudy.analysis.sampling import SampleSize, describe_sampling
from simstudy.analysis.scales import Observed
from simstudy.analysis.score_sheet import ScoreSheet
from simstudy.analysis.scoring import find_scoring
from simstudy.analysis.screening import Screening, after_screening, modelled, screen, without
from simstudy.analysis.structure import Exploration, explore
from simstudy.errors import InputError, MethodError, RunError, listing, option
from simstudy.evidence import Evidence
from simstudy.files.items import wordings_of
from simstudy.files.matrix import NamedMatrix
from simstudy.models.components import ComponentFit, Components, components_with_variance
from simstudy.models.exploratory import ExploratoryFit, ladder_of
from simstudy.numerics.work import Work
from simstudy.retention import RULES, Major, Recipe, Rule

_AS_PEARSON = "The matrix is taken to hold Pearson correlations."


def analyse_sample(sample: Sample, choices: SampleChoices, plan: Plan, work: Work) -> Analysis:
    _refuse_tests_within_groups(sample, plan)
    evidence = Evidence.of(
        sample.responses, plan.seed, plan.seed, work=work, estimator=sample.estimator, smoother=plan.smoother
    )
    with threadpool_limits(1):
        return _analyse(evidence, sample, choices, plan)


def _refuse_tests_within_groups(sample: Sample, plan: Plan) -> None:
    if not sample.responses.grouped:
        return
    if plan.test.holdout:
        raise InputError(f"{option('holdout')} cannot split the persons within groups.", {"group": None})
    if plan.test.has_key and sample.responses.coded and sample.estimator.method != "pearson":
        raise InputError(
            "The confirmatory model of categorical items cannot take out the means of groups.",
            {"group": None},
        )


def analyse_matrix(
    matrix: NamedMatrix, persons: int, choices: SampleChoices, plan: Plan, work: Work
) -> Analysis:
    whole = persons % 1 == 0
    if persons < 3 or not whole or len(matrix.names) < 2:
        raise InputError(
            f"A matrix needs at least 2 items and 3 persons, but has {len(matrix.names)} and {persons}."
        )
    asked = {
        "group": choices.group,
        "outcome": choices.outcome,
        "weights": choices.weights,
        "cluster": choices.cluster,
        "compare": choices.compare,
        "estimator": choices.named_estimator,
        "bootstrap": plan.certainty.resamples,
        "holdout": plan.test.holdout,
    }
    if unusable := [keyword for keyword, value in asked.items() if value]:
        raise InputError(
            f"A matrix lacks the persons' responses, which are needed for {listing(map(option, unusable))}.",
            fix=dict.fromkeys(unusable),
        )
    if plan.test.written:
        matrix = matrix_for(plan.test.written, matrix)
    evidence = Evidence.of_matrix(
        matrix.values, int(persons), plan.seed, matrix.names, work=work, smoother=plan.smoother
    )
    with threadpool_limits(1):
        return _analyse(evidence, matrix, choices, plan)


def _analyse(
    evidence: Evidence, source: Sample | NamedMatrix, choices: SampleChoices, plan: Plan
) -> Analysis:
    sample = source if isinstance(source, Sample) else None
    names = list(evidence.names)
    persons = sample.responses.persons if sample else evidence.persons
    reported, certainty, rules = plan.reported, plan.certainty, plan.panel.rules(evidence)

    # The key comes first, so that a fault in it is told at once.
    key = key_of(plan.test.written, source, evidence) if plan.test.has_key else None
    # The models read `fitted`, which lacks any persons who are set aside. `evidence` has everybody.
    fitted = modelled(evidence, rules[0])
    rule = _with_key(rules[0], key if plan.test.written else None)
    confirmation = confirm(fitted, key, plan.test.form, plan.test.cutoffs) if key else None

    pairs = correlate(evidence, names)
    if pairs.obstacle and choices.outcome:
        raise InputError(
            f"{option('outcome')} needs the components, and there are none: {pairs.obstacle}. Name the "
            f"column under {option('exclude')} instead."
        )
    verdict = _verdict(rule, fitted, pairs)
    assert verdict.decision is not None
    screening = screen(evidence, fitted, sample, rule) if sample else Screening()
    nesting = Nesting(fitted, verdict.rule, reported, key)
    count = nesting.count

    components = None if pairs.obstacle else _components(evidence, count, reported.components)
    people = (
        person_results(sample, components, reported.cutoff, choices.outcome)
        if sample and components
        else None
    )
    kmo, sphericity, remaining = validity.checks(evidence, sample, pairs, count, names)
    exploration = explore(fitted, count, reported.rotation, key, nesting.fit)
    factors = exploration.factors
    observed = (
        Observed.of(without(sample, screening)).of_everybody(fitted) if sample else Observed(pairs.values)
    )
    scoring = find_scoring(observed, names, factors, confirmation, verdict.decision.dimensions)
    holdout = None
    if plan.test.holdout:
        holdout, confirmation = hold_out(fitted, after_screening(verdict.rule), factors, plan)
    comparison = None
    if sample and sample.compared:
        comparison = compare_groups(fitted, sample.compared, rule, factors, confirmation, plan.test.has_key)

    study, resamples = _study(fitted, rules[0], factors), int(certainty.resamples or 0)
    power = estimate_power(require_study(study), evidence.work) if certainty.power else None
    detectable = Answer.of(RULES.build("detectable"), fitted).dimensions
    minor = minor_dimensions(nesting.levels, verdict.decision.dimensions, detectable, exploration)
    notes = sample.notes if sample else [*source.notes, _AS_PEARSON]
    return Analysis(
        persons=persons,
        item_names=names,
        item_wordings=wordings_of(sample.items) if sample else None,
        dropped_items=sample.dropped if sample else [],
        left_out=sample.selection.left_out if sample else [],
        codes=sample.codes if sample else None,
        label_scores=sample.label_scores if sample else [],
        group=choices.group,
        sampling=describe_sampling(evidence, choices),
        notes=[*notes, *(cautions.guessed_directions(key) if key and plan.test.by_names else [])],
        warnings=[
            *_warnings(evidence, sample, names, pairs, exploration),
            *cautions.selected(screening.selected_items, confirmation is not None),
            *verdict.decision.caveats,
        ],
        seed=plan.seed,
        answers=[verdict, *(Answer.of(other, evidence) for other in rules[1:])],
        detectable=detectable,
        screening=screening,
        modelled=SampleSize.of(fitted),
        levels=nesting.counts,
        nesting=nesting.tiers,
        moved_items=nesting.moved,
        minor=minor,
        bootstrap=bootstrap(fitted, after_screening(verdict.rule), factors, resamples) if resamples else None,
        power=power,
        study=study,
        factors=factors,
        dependent_pairs=exploration.dependence.pairs,
        dependent_clusters=exploration.dependence.clusters,
        confirmatory=confirmation,
        holdout=holdout,
        comparison=comparison,
        scoring=scoring,
        pairs=pairs,
        components=components,
        kmo=kmo,
        bartlett=sphericity,
        bartlett_remaining=remaining,
        composites=_composites(components, people, reported.cutoff),
        cutoff=reported.cutoff,
        people=people,
        score_sheet=ScoreSheet(sample, people, scoring, screening) if sample else None,
    )


def _with_key(rule: Rule, key: Key | None) -> Rule:
    """The rule, told of the key if it can use one: are items that oppose each other meant as one scale?"""
    if key is None or not isinstance(rule, Major):
        return rule
    return rule.changed(scale_of_item=tuple(key.first_scales.tolist()))


def _verdict(rule: Rule, evidence: Evidence, pairs: ItemCorrelations) -> Answer:
    """The rule's answer. Without one the analysis ends: another rule's never takes its place."""
    answer = Answer.of(rule, evidence)
    if answer.decision is not None:
        return answer
    if not pairs.absent_pairs:
        raise RunError(
            f"The rule {rule.name} gave no answer: {answer.error}. Choose another with {option('rule')}."
        )
    # Some pairs have no correlation. The default rule is the way out only if it can fit its models.
    try:
        ladder_of(evidence)
    except MethodError as error:
        raise InputError(f"There is no verdict: {error}, with {option('columns')}.") from None
    raise InputError(
        f"The rule {rule.name} gave no answer: {answer.error}. The default rule uses the pairs that exist.",
        fix={"rule": None},
    )


def _components(evidence: Evidence, count: int, asked: int | str | None) -> ComponentFit:
    """The first `count` components. If fewer have any variance, those; or an error, if it was `asked` for."""
    available = components_with_variance(evidence)
    if asked is not None and count > available:
        raise InputError(
            f"{option('factors')} is {count}, but only {available} components have any variance. "
            "Ask for fewer."
        )
    return Components(factors=min(count, available)).fit(evidence)


def _composites(
    components: ComponentFit | None, people: PersonResults | None, cutoff: float
) -> list[Composite]:
    if components is None:
        return []
    return find_composites(components, cutoff, people.covariance if people else components.matrix)


def _warnings(
    evidence: Evidence,
    sample: Sample | None,
    names: list[str],
    pairs: ItemCorrelations,
    exploration: Exploration,
) -> list[str]:
    warnings = cautions.small_sample(evidence)
    if sample:
        warnings += sample.warnings + cautions.small_groups(evidence) + cautions.about_pairs(evidence, pairs)
    if pairs.obstacle:
        warnings.append(cautions.no_components(pairs, names))
    factors = exploration.factors
    if factors and factors.saturated:
        warnings.append(cautions.saturated(factors.count, len(names)))
    if factors and factors.at_bound.any():
        warnings.append(cautions.at_bound([names[item] for item in np.flatnonzero(factors.at_bound)]))
    if exploration.obstacle:
        warnings.append(f"There is no factor model: {exploration.obstacle}.")
    return warnings


def _study(evidence: Evidence, rule: Rule, factors: ExploratoryFit | None) -> PowerStudy | None:
    if factors is None or not factors.count:
        return None
    recipe = Recipe(evidence.estimator, evidence.smoother, rule)
    return PowerStudy(factors, evidence.persons, recipe, evidence.seed)
