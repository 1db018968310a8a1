"""One study as a self-contained HTML page, with its plots as files too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import yaml

from simstudy.config.schema import Config, file_name
from simstudy.errors import counted
from simstudy.report import study_plots
from simstudy.report.comparison import compare_stored, statistics
from simstudy.report.figures import image
from simstudy.report.fonts import FONT_ADVICE, make_legible, stand_in_key
from simstudy.report.formats import Sheet
from simstudy.report.html import embedded, page, shades
from simstudy.report.manuscript.ademp import result_in_brief
from simstudy.report.manuscript.mechanisms import claim_lines
from simstudy.report.monte_carlo import with_error
from simstudy.report.nested_loop import nested_loop
from simstudy.report.overview import outcomes_sheet, overall_sheet, paired_sheet
from simstudy.report.status import cautions, failures, incidents
from simstudy.report.summary import Summary
from simstudy.report.tables import build_tables, title_of
from simstudy.report.variance import NOISE, variance_shares
from simstudy.saving.recorded_folder import RecordedFolder

PAGE = "report.html"
_MOST_TERMS, _MOST_ROWS = 15, 2000  # of the table of variance, and of any table on the page


class ShadedSheet(NamedTuple):
    """A table, with the CSS of each cell after its labels."""

    sheet: Sheet
    styles: list[list[str]] | None = None


def write_report(summary: Summary) -> RecordedFolder:
    """Write the page and its plots into the study's folder. The summary needs its paired differences."""
    store, config, agreements = summary.store, summary.config, compare_stored(summary)
    measures = [measure.name for measure in config.measures]
    figures = {"nested-loop": nested_loop(summary), "extraction": study_plots.extraction(summary)}
    figures |= {f"nested-loop-{file_name(name)}": nested_loop(summary, name) for name in measures}
    if agreements:
        figures["published"] = study_plots.against_published(agreements)
    keys = [line for figure in figures.values() for line in stand_in_key(make_legible(figure))]
    files = {
        f"{name}.{kind}": image(figure, kind) for name, figure in figures.items() for kind in ("png", "svg")
    }
    plots = {name: embedded(files[f"{name}.png"]) for name in figures}
    unfinished = (
        "This study is incomplete. Results are of the replications run so far; cells marked * lack some."
    )
    warnings = [None if summary.complete else unfinished, store.damage_report(), *cautions(summary)]
    warnings += [f"{key} {FONT_ADVICE}" for key in dict.fromkeys(keys)]
    conditions = len(config.design.conditions())
    html = page(
        "study.html",
        title=f"Study {config.name}",
        answer=result_in_brief(summary),
        claims=claim_lines(config),
        size=f"{counted(conditions, 'condition')}, {counted(config.replications, 'replication')} each.",
        warnings=list(filter(None, warnings)),
        **_design(config),
        overall=outcomes_sheet(summary),
        paired=paired_sheet(summary, "correct"),
        shares=_shares(summary, "correct"),
        measures=[
            {
                "title": title_of(name, config),
                "overall": overall_sheet(summary, [name]),
                "paired": paired_sheet(summary, name),
                "plot": plots[f"nested-loop-{file_name(name)}"],
                "shares": _shares(summary, name),
            }
            for name in measures
        ],
        plots=plots,
        agreement=agreements and statistics(agreements),
        tables=list(_tables(summary)),
        failures=failures(summary),
        incidents=incidents(summary),
        provenance=[f"Seed {config.seed}.", *map(_options, summary.manifest.environments)],
        config=config_yaml(config),
    )
    outputs = RecordedFolder(
        store.path / "report", lambda name, content: _looks_like_ours(name, content, files)
    )
    outputs.replace_all({**files, PAGE: html})
    return outputs


def _looks_like_ours(name: str, content: bytes, plots: dict[str, bytes]) -> bool:
    """For a folder of format 1, which has no record."""
    return (
        b"Made by simstudy" in content if name == PAGE else name in plots and b"Matplotlib" in content[:1000]
    )


def config_yaml(config: Config) -> str:
    return _yaml(config.model_dump(mode="json", exclude_none=True, exclude={"matrices"}))


def _yaml(value: Any) -> str:
    text = yaml.safe_dump(value, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
    return text.removesuffix("...\n")


def _options(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} ({_options(v)})" if isinstance(v, dict) else f"{key} {v}" for key, v in values.items()
    )


def _design(config: Config) -> dict[str, Any]:
    """The template's tables of the design, the scale types and the methods, and the population as YAML."""
    crossings, factors = config.design.crossings, config.design.factors_in_use()
    header = ["levels"] if len(crossings) == 1 else [f"design {n + 1}" for n in range(len(crossings))]
    levels = [[f, *(", ".join(map(str, crossing.get(f, "-"))) for crossing in crossings)] for f in factors]
    methods = {
        (kind, method.name): [
            kind,
            method.name,
            _options(method.model_dump(exclude={"label"}, exclude_none=True)),
            method.citation,
        ]
        for kind, _, method in config.methods()
    }
    types = [
        [name, *map(_options, scale.model_dump().values())] for name, scale in config.scale_types.items()
    ]
    return {
        "design": [["factor", *header], *levels],
        "scale_types": types and [["scale type", "difficulty", "discrimination"], *types],
        "population": config.design.own and _yaml({"population": config.population}),
        "methods": [["kind", "name", "definition", "source"], *methods.values()],
    }


def _shares(summary: Summary, measure: str) -> ShadedSheet | None:
    """The table of `variance_shares`, or None if the result does not vary."""
    shares = variance_shares(summary, measure)
    if not shares:
        return None
    terms = list(dict.fromkeys([*list(shares)[:_MOST_TERMS], NOISE]))
    labels = summary.method_labels(measure)
    first_recipes = {name: labels.index(name) for name in labels}
    values = np.array([shares[term] for term in terms])[:, list(first_recipes.values())]
    rows = [[term, *(with_error(x, np.nan, 1) for x in row)] for term, row in zip(terms, values, strict=True)]
    return ShadedSheet(Sheet("", ["factor or pair", *first_recipes], rows), shades(values, 0, 100))


def _tables(summary: Summary) -> Iterator[ShadedSheet]:
    for table in build_tables(summary)[0]:
        if len(table.rows) > _MOST_ROWS:
            yield ShadedSheet(
                Sheet(table.heading, [], [], notes=["Too long for this page: `simstudy tables` writes it."])
            )
        else:
            yield ShadedSheet(
                table.sheet(table.heading, name_columns=True), shades(table.values, *table.limits)
            )
