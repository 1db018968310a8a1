"""The method and results of one analysis, in the words of a manuscript."""

import platform
from dataclasses import dataclass

import numba
import numpy as np
import scipy

import simstudy
from simstudy.analysis.answers import Answer
from simstudy.analysis.dependence import FALSE_ALARMS, SMALLEST_SIZE
from simstudy.analysis.power import Power
from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import AT_BOUND, SALIENT
from simstudy.errors import counted
from simstudy.fitting.rotation import CITATIONS
from simstudy.methods import Method, r_versions
from simstudy.models.exploratory import ExploratoryFit
from simstudy.remarks import for_manuscript
from simstudy.report.analysis import (
    item_sentences,
    level_sentences,
    power_sentences,
    sampling_sentences,
    tables,
    verdict_sentences,
)
from simstudy.report.analysis.group_paragraph import groups_paragraph
from simstudy.report.analysis.key_paragraph import confirmation_paragraph, scores_paragraph
from simstudy.report.analysis.references import Bibliography
from simstudy.report.analysis.screening_sentences import screening_lines
from simstudy.report.analysis.words import LISTED, joined, percent, probability, proper, span
from simstudy.report.rule_descriptions import rule_sentences

_ROTATIONS = {
    "oblimin": "gamma = 0, no row normalisation",
    "varimax": "Kaiser normalisation",
    "promax": "power 4",
}


@dataclass(frozen=True)
class Methods:
    paragraphs: list[str]
    references: list[str]

    def __str__(self) -> str:
        return "\n\n".join([*self.paragraphs, "References", "\n".join(self.references)]) + "\n"


def methods(analysis: Analysis) -> Methods:
    works = Bibliography()
    factors = tables.shown_factors(analysis)
    sampling = (
        sampling_sentences.method_lines(analysis.sampling, analysis.modelled, works)
        if analysis.sampling
        else []
    )
    method = [*_data(analysis), *sampling, *_rules(analysis, works), *_model(analysis, works)]
    results = [*_count(analysis), *(_solution(analysis, factors) if factors else [])]
    results += _dependence(analysis) if analysis.factors else []
    results += _power(analysis.power) if analysis.power else []
    notes, warnings = for_manuscript(analysis.notes), for_manuscript(analysis.warnings)
    paragraphs = [
        method,
        results,
        confirmation_paragraph(analysis, analysis.confirmatory, works) if analysis.confirmatory else [],
        groups_paragraph(analysis.comparison, factors, works) if analysis.comparison else [],
        scores_paragraph(analysis, works),
        ["Notes on the data:", *notes] if notes else [],
        ["Cautions:", *warnings] if warnings else [],
    ]
    return Methods([" ".join(lines) for lines in paragraphs if lines], works.references)


def _data(analysis: Analysis) -> list[str]:
    methods = [analysis.pairs.estimator, analysis.pairs.smoother, *(each.rule for each in analysis.answers)]
    in_r = "".join(f", {name} {version}" for name, version in r_versions(filter(None, methods)).items())
    software = (
        f"simstudy {simstudy.__version__} (Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, Numba {numba.__version__}{in_r}; seed {analysis.seed})"
    )
    data = f"the responses of {analysis.persons:,} persons to {analysis.items:,} items"
    if analysis.codes is None:
        data = f"the correlations of {analysis.items:,} items in {analysis.persons:,} persons"
    lines = [f"We analysed {data} with {software}."]
    lines += item_sentences.label_score_lines(analysis)
    if analysis.dropped_items:
        lines.append(f"We left out {_named(analysis.dropped_items)} for lack of variance.")
    if missing := float(np.mean([item.missing or 0 for item in analysis.scales.items])):
        share = f"{missing:.1%}" if missing >= 0.001 else "less than 0.1%"
        whose = f" of the {analysis.modelled.persons:,} persons in the models" if analysis.set_aside else ""
        lines.append(
            f"Of the responses{whose}, {share} were missing; each pair of items used the persons who "
            "answered both."
        )
    if analysis.screening.selected_items:
        lines.append(
            "Since the gaps depended on other responses, the exploratory model was corrected for that "
            "selection by stochastic EM, which assumes that they are missing at random."
        )
    if analysis.group:
        lines.append(f"The means of the groups of {analysis.group} were removed first.")
        if analysis.pairs.thresholds is not None:
            lines.append(
                "Each group had its own shift of each item's latent response, and the latent correlations "
                "were those that reproduce the pooled covariances within groups."
            )
    return lines


def _rules(analysis: Analysis, works: Bibliography) -> list[str]:
    verdict, pairs = analysis.verdict, analysis.pairs
    if verdict.rule.method == "major":
        lines = [
            "The number of major dimensions was estimated by simstudy's rule 'major'.",
            *level_sentences.rule_lines(verdict.rule),
        ]
    else:
        lines = [f"The number of dimensions was decided by {_rule(verdict, works)}."]
    if others := [_rule(answer, works) for answer in analysis.answers[1:] if answer.decision]:
        lines.append(f"For comparison we ran {joined(others)}.")
    lines += rule_sentences([answer.rule for answer in analysis.answers if answer.decision])
    if pairs.estimator and any(a.decision and a.rule.reads_matrix for a in analysis.answers):
        name = proper(pairs.estimator.name)
        citation = "" if name == "Pearson" or analysis.group else pairs.estimator.citation
        cited = works.cite(citation, _changed(pairs.estimator))
        lines.append(f"The rules that read a matrix were given {name} correlations{cited}.")
    if pairs.smoothing:
        cited = works.cite(pairs.smoother.citation, _changed(pairs.smoother))
        lines.append(
            f"The matrix was indefinite, and was smoothed by the method '{pairs.smoother.name}'{cited}; "
            f"the largest change to a correlation was {pairs.smoothing.largest_change:.3f}."
        )
    return lines


def _rule(answer: Answer, works: Bibliography) -> str:
    settings = verdict_sentences.draw_settings(answer) or _changed(answer.rule)
    return verdict_sentences.rule_name(answer) + works.cite(answer.rule.citation, settings)


def _changed(method: Method) -> str:
    """The options that differ from their defaults."""
    options = method.model_dump(mode="json", exclude_defaults=True, exclude={"method", "label"})
    return ", ".join(f"{name} = {value}" for name, value in options.items())


def _model(analysis: Analysis, works: Bibliography) -> list[str]:
    factors = analysis.factors
    if factors is None:
        return []
    lines = []
    if factors.count:
        model = "A linear factor model was fitted to the Pearson correlations"
        if not factors.model.continuous.all():
            model = (
                "A factor model with normal latent responses was fitted to the Pearson correlations, through "
                f"its harmonic expansion{works.cite('McDonald (1967)')},"
            )
        lines.append(f"{model} by minimising the normal-theory discrepancy with a weak prior on the slopes.")
    if derived := level_sentences.derivation_lines(factors):
        lines += derived
    elif factors.count > 1:
        cited = works.cite(CITATIONS[factors.rotation], _ROTATIONS[factors.rotation])
        lines.append(f"The factors were rotated by {factors.rotation}{cited}.")
    if analysis.dependent_pairs or not factors.saturated:
        lines.append(
            f"Two items count as dependent if their residuals correlate at least {SMALLEST_SIZE} in absolute "
            f"value, and significantly so at a Bonferroni-corrected level of {FALSE_ALARMS}."
        )
    return lines


def _count(analysis: Analysis) -> list[str]:
    count, decision = analysis.dimensions, analysis.verdict.decision
    assert decision is not None
    found = f"The data showed {'at least ' if decision.at_limit else ''}"
    if decision.probabilities is None:
        found += counted(count, "dimension")
    else:
        second = verdict_sentences.runner_up(analysis)
        rival = f"; {second[1]:.2f} for {second[0]}" if second else ""
        chance = probability(decision.probabilities[count])
        found += f"{counted(count, 'major dimension')} (probability {chance}{rival})"
    minor = (analysis.detectable or 0) - count
    further = f", with {counted(minor, 'minor dimension')} also detectable" if minor > 0 else ""
    lines = [f"{found}{further}{level_sentences.minor_sources(analysis)}."]
    lines += level_sentences.manuscript_lines(analysis)
    lines += verdict_sentences.doubt_lines(analysis)
    lines += screening_lines(analysis, LISTED)
    others = [
        f"{verdict_sentences.rule_name(answer)} gave {verdict_sentences.count_of(answer)}"
        for answer in analysis.answers[1:]
        if answer.decision
    ]
    if others:
        lines.append(f"By comparison, {joined(others)}.")
    lines += verdict_sentences.silent_rule_lines(analysis)
    if resampled := analysis.bootstrap:
        share = percent(resampled.counts.get(count, 0) / resampled.resamples)
        lines.append(f"The verdict was the same in {share} of {resampled.resamples:,} bootstrap resamples.")
        if resampled.failed:
            lines.append(f"The rule gave no answer in {resampled.failed:,} of them.")
        lines += verdict_sentences.lean_lines(analysis)
    if analysis.factors and analysis.factors.count != count:
        lines.append(
            f"We chose to report the model with {counted(analysis.factors.count, 'factor')} instead."
        )
    return lines


def _solution(analysis: Analysis, factors: ExploratoryFit) -> list[str]:
    lines = [
        f"The exploratory model with {counted(factors.count, 'factor')} left residual Pearson correlations "
        f"with a root mean square of {factors.residual_rms:.3f}, and the "
        f"items' main loadings were {span(np.abs(factors.main_loadings).tolist())} in absolute value."
    ]
    if factors.count > 1 and factors.rotation != "varimax":
        correlations = factors.correlations[np.triu_indices(factors.count, 1)]
        lines.append(f"The factors correlated {span(correlations.tolist())}.")
    flags = [
        f"{_named(items)} {'was' if len(items) == 1 else 'were'} {flag}"
        for flag, items in item_sentences.flagged(analysis).items()
        if flag != AT_BOUND  # no matter of salience, and it has its own caution
    ]
    if flags:
        lines.append(f"With {SALIENT} as a salient loading, {'; '.join(flags)}.")
    return lines


def _named(items: list[str]) -> str:
    return joined(items) if len(items) <= LISTED else counted(len(items), "item")


def _dependence(analysis: Analysis) -> list[str]:
    pairs, clusters = analysis.dependent_pairs, analysis.dependent_clusters
    if not pairs:
        return [] if analysis.factors and analysis.factors.saturated else ["No pair of items was dependent."]
    first = pairs[0]
    which = "" if len(pairs) == 1 else " the strongest being"
    lines = [
        f"We found {counted(len(pairs), 'dependent pair')},{which} {first.first} with {first.second} "
        f"(residual correlation {first.size:.2f})."
    ]
    if clusters:
        which = ":" if len(clusters) == 1 else ", the tightest being"
        lines.append(
            f"They formed {counted(len(clusters), 'cluster')} of three or more items{which} "
            f"{joined(clusters[0].items)}."
        )
    return lines


def _power(power: Power) -> list[str]:
    lines = [
        f"In {power.replications} samples of {power.persons:,} persons simulated from the fitted model, the "
        f"rule gave the true count in {percent(power.fitted.right)}."
    ]
    if power.further:
        sizes = [power_sentences.persons_needed(chance) for chance in power.further]
        needed = f"{sizes[0]} persons in each case" if len(set(sizes)) == 1 else f"{joined(sizes)} persons"
        lines.append(
            f"When {len(power.further_items)} of the items were moved to a further factor that correlated "
            f"{joined(chance.correlation for chance in power.further)} with {power.host}, it gave the true "
            f"count in {joined(percent(chance.right) for chance in power.further)}; {power.target:.0%} both "
            f"with and without that factor would take {needed}."
        )
        lines += power_sentences.power_limits(power)
    if power.grouped:
        lines.append(power_sentences.GROUPED_POWER)
    if not power.simple_random:
        lines.append(sampling_sentences.SIMULATED_AS_SIMPLE)
    return lines
