"""Take a sample or a matrix to its evidence, and gather the result."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from simstudy.analysis import validity
from simstudy.analysis.choices import Choices
from simstudy.analysis.persons import person_results
from simstudy.analysis.result import Analysis, Answer, Composite, Smoothing
from simstudy.analysis.sample import Sample
from simstudy.correlations import Estimator, Pearson
from simstudy.errors import InputError, MethodError, RunError
from simstudy.evidence import Evidence
from simstudy.files.matrix import NamedMatrix
from simstudy.fitting.components import component_loadings
from simstudy.fitting.rotation import promax, varimax
from simstudy.fitting.scores import correlation_of_sums, score_weights, unit_weights
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Work
from simstudy.retention import Rule

_FEW_PERSONS, _FEW_PERSONS_PER_ITEM = 100, 3


def analyse_sample(sample: Sample, choices: Choices, work: Work) -> Analysis:
    rules = choices.build_rules(sample.responses, sample.responses.items)
    evidence = Evidence.of(
        sample.responses, choices.seed, choices.seed, work=work, estimator=sample.estimator
    )
    with threadpool_limits(1):
        try:
            _ = evidence.estimate
        except MethodError as error:
            way_out = (
                "Leave one of the pair out with --exclude, or analyse each booklet on its own with --columns."
            )
            raise InputError(f"{sample.table.source}: {error}. {way_out}") from None
        return _analyse(evidence, sample.estimator, rules, list(sample.responses.names), sample, choices)


def analyse_matrix(matrix: NamedMatrix, persons: int, choices: Choices, work: Work) -> Analysis:
    if persons < 3 or persons % 1 or len(matrix.names) < 2:
        raise InputError(
            f"A matrix needs at least 2 items and 3 persons, but has {len(matrix.names)} and {persons}."
        )
    if choices.group or choices.outcome or choices.estimator:
        raise InputError(
            "--group, --outcome and --estimator need the responses. With --matrix, leave them out."
        )
    rules = choices.build_rules(None, len(matrix.names))
    evidence = Evidence.of_matrix(matrix.values, int(persons), choices.seed, work=work)
    with threadpool_limits(1):
        return _analyse(evidence, Pearson(), rules, list(matrix.names), None, choices)


def _analyse(
    evidence: Evidence,
    estimator: Estimator,
    rules: list[Rule],
    names: list[str],
    sample: Sample | None,
    choices: Choices,
) -> Analysis:
    smoother = choices.build_smoother()
    evidence = evidence.under(estimator, smoother)
    raw, repair = evidence.unsmoothed, evidence.repair
    if choices.components is not None:
        _check_components(choices.components, repair.spectrum)
    answers = [_answer(evidence, rule) for rule in rules]
    if answers[0].dimensions is None:
        raise RunError(
            f"The rule {rules[0].name} gave no answer: {answers[0].error}. Choose another with --rule."
        )
    count = answers[0].dimensions if choices.components is None else int(choices.components)

    def by_item(values: np.ndarray, prefix: str = "") -> pd.DataFrame:
        return pd.DataFrame(values, names, [f"{prefix}{k + 1}" for k in range(count)] if prefix else names)

    unrotated = component_loadings(repair.spectrum, count)
    orthogonal = varimax(unrotated)
    oblique = promax(unrotated, orthogonal)
    loadings, rotated, pattern = (
        by_item(unrotated, "PC"),
        by_item(orthogonal.loadings, "RC"),
        by_item(oblique.loadings, "OC"),
    )
    people = person_results(sample, loadings, rotated, choices.cutoff, choices.outcome) if sample else None
    persons = sample.responses.persons if sample else evidence.persons
    own = validity.Basis(estimator.name if sample else "given", raw, persons)
    pearson = validity.pearson_basis(sample.scores) if sample else own
    thresholds = estimator.thresholds(sample.responses) if sample else None
    smoothing = None
    if repair.spectrum is not raw:
        smoothing = Smoothing.between(
            raw.matrix, repair.spectrum.matrix, names, smoother.name, repair.fallback
        )
    return Analysis(
        persons=persons,
        item_names=names,
        dropped_items=sample.dropped if sample else [],
        left_out=sample.selection.left_out if sample else [],
        notes=sample.notes if sample else ["The matrix is taken to hold Pearson correlations."],
        warnings=_warnings(persons, len(names)),
        seed=choices.seed,
        estimator=own.name,
        zero_cells=getattr(estimator, "zero_cells", None),
        thresholds=dict(zip(names, thresholds, strict=True)) if thresholds else None,
        empty_cells=evidence.estimate.empty_cells,
        correlation=by_item(raw.matrix),
        indefinite=raw.indefinite,
        smallest_eigenvalue=float(raw.values[-1]),
        smoothed=by_item(repair.spectrum.matrix) if smoothing else None,
        smoothing=smoothing,
        eigenvalues=repair.spectrum.values,
        answers=answers,
        loadings=loadings,
        rotated_loadings=rotated,
        oblique_loadings=pattern,
        component_correlations=pd.DataFrame(oblique.correlations, pattern.columns, pattern.columns),
        kmo=validity.sampling_adequacy([own, pearson], names),
        bartlett=validity.bartlett_test(pearson, 0),
        bartlett_remaining=validity.bartlett_test(pearson, count),
        composites=_composites(
            rotated, choices.cutoff, people.covariance if people else repair.spectrum.matrix
        ),
        cutoff=choices.cutoff,
        scores=people.scores if people else None,
        outliers=people.outliers if people else None,
        outcome=people.outcome if people else None,
    )


def _check_components(count: int, spectrum: Spectrum) -> None:
    available = int((spectrum.values > 1e-9).sum())
    if count > available:
        raise InputError(
            f"--components is {count}, but only {available} components have any variance. Ask for fewer."
        )


def _answer(evidence: Evidence, rule: Rule) -> Answer:
    try:
        return Answer(rule, rule.answer(evidence))
    except MethodError as error:
        return Answer(rule, None, str(error))


def _composites(rotated: pd.DataFrame, cutoff: float, covariance: np.ndarray) -> list[Composite]:
    weights = unit_weights(rotated.to_numpy(), cutoff)
    fidelity = correlation_of_sums(weights, score_weights(rotated.to_numpy()), covariance)
    return [
        Composite(
            name,
            {item: int(w) for item, w in zip(rotated.index, column, strict=True) if w},
            None if np.isnan(r) else float(r),
        )
        for name, column, r in zip(rotated.columns, weights.T, fidelity, strict=True)
    ]


def _warnings(persons: int, items: int) -> list[str]:
    if persons >= max(_FEW_PERSONS, _FEW_PERSONS_PER_ITEM * items):
        return []
    return [
        f"The sample is small: {persons:,} persons for {items:,} items. Correlations, loadings and the "
        "number of dimensions can all differ greatly in another sample."
    ]
