"""Take a sample or a matrix to its evidence, and gather the result."""

from threadpoolctl import threadpool_limits

from simstudy.analysis import cautions, validity
from simstudy.analysis.answers import Answer
from simstudy.analysis.bootstrap import bootstrap
from simstudy.analysis.choices import Plan, SampleChoices
from simstudy.analysis.components import Components
from simstudy.analysis.correlations import ItemCorrelations, correlate
from simstudy.analysis.dependence import Dependence, find_dependence
from simstudy.analysis.factors import Factors
from simstudy.analysis.persons import person_results
from simstudy.analysis.power import estimate_power
from simstudy.analysis.power_study import PowerStudy, require_study
from simstudy.analysis.result import Analysis
from simstudy.analysis.sample import Sample
from simstudy.analysis.scales import Observed, describe_scales
from simstudy.errors import InputError, MethodError, RunError, listing, option
from simstudy.evidence import Evidence
from simstudy.files.matrix import NamedMatrix
from simstudy.fitting.ladder import Ladder
from simstudy.numerics.work import Work
from simstudy.retention import RULES, Recipe, Rule
from simstudy.retention.detectable import ladder_of

# Kaiser's rule can keep hundreds of components. A ladder that high takes hours, and shows only noise.
_MOST_FACTORS = 60


def analyse_sample(sample: Sample, choices: SampleChoices, plan: Plan, work: Work) -> Analysis:
    evidence = Evidence.of(
        sample.responses, plan.seed, plan.seed, work=work, estimator=sample.estimator, smoother=plan.smoother
    )
    with threadpool_limits(1):
        return _analyse(evidence, sample, choices, plan)


def analyse_matrix(
    matrix: NamedMatrix, persons: int, choices: SampleChoices, plan: Plan, work: Work
) -> Analysis:
    if persons < 3 or persons % 1 or len(matrix.names) < 2:
        raise InputError(
            f"A matrix needs at least 2 items and 3 persons, but has {len(matrix.names)} and {persons}."
        )
    asked = {
        "group": choices.group,
        "outcome": choices.outcome,
        "estimator": choices.named_estimator,
        "bootstrap": plan.certainty.resamples,
    }
    if unusable := [keyword for keyword, value in asked.items() if value]:
        raise InputError(
            f"A matrix lacks the persons' responses, which are needed for {listing(map(option, unusable))}.",
            fix=dict.fromkeys(unusable),
        )
    evidence = Evidence.of_matrix(matrix.values, int(persons), plan.seed, work=work, smoother=plan.smoother)
    with threadpool_limits(1):
        return _analyse(evidence, matrix, choices, plan)


def _analyse(
    evidence: Evidence, source: Sample | NamedMatrix, choices: SampleChoices, plan: Plan
) -> Analysis:
    sample = source if isinstance(source, Sample) else None
    names = list(source.responses.names if isinstance(source, Sample) else source.names)
    persons = sample.responses.persons if sample else evidence.persons
    solution, rules = plan.solution, plan.panel.rules(evidence)

    pairs = correlate(evidence, names)
    verdict = _verdict(rules[0], evidence, pairs)
    assert verdict.decision is not None
    count = verdict.decision.dimensions if solution.components is None else int(solution.components)
    warnings = [
        *(sample.warnings if sample else []),
        *cautions.small_sample(persons, len(names)),
        *verdict.decision.caveats,
    ]

    components, people, composites = None, None, []
    if pairs.obstacle is None:
        components = Components.of(evidence.spectrum, count)
        people = person_results(sample, components, solution.cutoff, choices.outcome) if sample else None
        covariance = people.covariance if people else components.matrix
        composites = components.composites(names, solution.cutoff, covariance)
    elif choices.outcome:
        raise InputError(
            f"{option('outcome')} needs the components, and there are none: {pairs.obstacle}. Name the "
            f"column under {option('exclude')} instead."
        )
    else:
        warnings.append(cautions.no_components(pairs, names))

    ladder, factors, dependence = None, None, Dependence([], [])
    try:
        ladder = ladder_of(evidence)
        warnings += cautions.thin_link(ladder.pair_persons, names)
        factors = _factors(ladder, count, solution.rotation, names)
        dependence = find_dependence(ladder, count, names)
    except MethodError as error:
        warnings.append(f"There is no factor model: {error}.")
    observed = Observed.of(sample) if sample else Observed(pairs.values)
    scales = describe_scales(names, observed, factors, ladder.moments.hermite if ladder else None)

    answers = [verdict, *(Answer.of(rule, evidence) for rule in rules[1:])]
    study = None
    if factors and factors.count:
        recipe = Recipe(evidence.estimator, evidence.smoother, verdict.rule)
        study = PowerStudy(factors, evidence.persons, sample.responses if sample else None, recipe, plan.seed)
    power = estimate_power(require_study(study), evidence.work) if plan.certainty.power else None
    resamples = plan.certainty.resamples
    kmo, sphericity, remaining = validity.checks(evidence, sample, pairs, count, names)
    return Analysis(
        persons=persons,
        item_names=names,
        dropped_items=sample.dropped if sample else [],
        left_out=sample.selection.left_out if sample else [],
        codes=sample.codes if sample else None,
        group=choices.group,
        notes=list(source.notes)
        if sample
        else [*source.notes, "The matrix is taken to hold Pearson correlations."],
        warnings=warnings,
        seed=plan.seed,
        answers=answers,
        detectable=Answer.of(RULES.build("detectable"), evidence).dimensions,
        bootstrap=bootstrap(evidence, verdict.rule, factors, int(resamples)) if resamples else None,
        power=power,
        study=study,
        factors=factors,
        scales=scales,
        dependent_pairs=dependence.pairs,
        dependent_clusters=dependence.clusters,
        pairs=pairs,
        components=components,
        kmo=kmo,
        bartlett=sphericity,
        bartlett_remaining=remaining,
        composites=composites,
        cutoff=solution.cutoff,
        people=people,
    )


def _verdict(rule: Rule, evidence: Evidence, pairs: ItemCorrelations) -> Answer:
    """It is never replaced by another rule's."""
    answer = Answer.of(rule, evidence)
    if answer.decision is not None:
        return answer
    if not pairs.absent_pairs:
        raise RunError(
            f"The rule {rule.name} gave no answer: {answer.error}. Choose another with {option('rule')}."
        )
    try:
        ladder_of(evidence)
    except MethodError as error:
        raise InputError(f"There is no verdict: {error}, with {option('columns')}.") from None
    raise InputError(
        f"The rule {rule.name} gave no answer: {answer.error}. The default rule uses the pairs that exist.",
        fix={"rule": None},
    )


def _factors(ladder: Ladder, count: int, rotation: str, names: list[str]) -> Factors:
    if count > min(ladder.limit, _MOST_FACTORS):
        raise MethodError(
            f"at most {min(ladder.limit, _MOST_FACTORS)} can be fitted to these items, not {count} factors; "
            f"{option('components')} sets their number"
        )
    return Factors.of(ladder, count, rotation, tuple(names))
