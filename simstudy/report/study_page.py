"""One study as a self-contained HTML page, with its plots as files too."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from simstudy.config.schema import Config
from simstudy.files.writing import write_atomically
from simstudy.report import formats, study_plots
from simstudy.report.comparison import compare, statistics
from simstudy.report.figures import image
from simstudy.report.html import embedded, page, shades
from simstudy.report.nested_loop import nested_loop
from simstudy.report.status import failures, incidents
from simstudy.report.summary import Summary, recipe_labels, summarise
from simstudy.report.tables import build_tables
from simstudy.store.folder import Store
from simstudy.store.manifest import FORMAT


def write_report(store: Store) -> Path:
    summary = summarise(store, paired=True)
    config, agreements = summary.config, compare(summary)
    figures = {"nested-loop": nested_loop(summary), "extraction": study_plots.extraction(summary)}
    if agreements:
        figures["published"] = study_plots.against_published(agreements)
    folder, plots = store.path / "report", {}
    for name, figure in figures.items():
        png = image(figure, "png")
        write_atomically(folder / f"{name}.png", png)
        write_atomically(folder / f"{name}.svg", image(figure, "svg"))
        plots[name] = embedded(png)
    tables = [
        (
            formats.heading(table),
            formats.grid(table),
            len(table.row_keys),
            shades(table.values, 0, table.scale),
        )
        for table in build_tables(summary)[0]
    ]
    unfinished = (
        "This study is incomplete. Rates are of the replications run so far; cells marked * lack some."
    )
    conditions = len(summary.counts) // len(config.recipes)
    html = page(
        "study.html",
        title=f"Study {config.name}",
        size=f"{conditions:,} conditions, {config.replications:,} replications each.",
        warnings=list(filter(None, [not summary.complete and unfinished, store.damage_report()])),
        **_design(config),
        overall=_overall(summary),
        paired=_paired(summary),
        plots=plots,
        agreement=agreements and statistics(agreements),
        tables=tables,
        failures=failures(summary),
        incidents=f"{incidents(summary)}.",
        provenance=[
            f"Seed {config.seed}; store format {FORMAT}.",
            *map(_options, summary.manifest.environments),
        ],
        config=yaml.safe_dump(
            config.model_dump(mode="json", exclude_none=True), sort_keys=False, default_flow_style=None
        ),
    )
    write_atomically(folder / "report.html", html)
    return folder / "report.html"


def _options(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} ({_options(v)})" if isinstance(v, dict) else f"{key} {v}" for key, v in values.items()
    )


def _design(config: Config) -> dict[str, list[list[str]]]:
    design = [
        [factor, ", ".join(map(str, config.design.levels(factor)))]
        for factor in config.design.factors_in_use()
    ]
    types = [
        [name, *map(_options, scale.model_dump().values())] for name, scale in config.scale_types.items()
    ]
    methods = {
        (kind, method.name): [
            kind,
            method.name,
            _options(method.model_dump(exclude={"label"}, exclude_none=True)),
            method.citation,
        ]
        for kind, _, method in config.methods()
    }
    return {
        "design": [["factor", "levels"], *design],
        "scale_types": [["scale type", "difficulty", "discrimination"], *types],
        "methods": [["kind", "name", "definition", "source"], *methods.values()],
    }


def _overall(summary: Summary) -> list[list[str]]:
    done, right = summary.by_recipe("replications"), summary.by_recipe("correct")
    error = np.sqrt((right * (done - right) / np.maximum(done, 1)).sum(axis=0))
    columns = [
        right.sum(axis=0),
        error,
        *(summary.by_recipe(name).sum(axis=0) for name in ("under", "over", "failed")),
    ]
    rows = [
        [label, *(f"{100 * count / total:.2f}" if total else "" for count in counts)]
        for label, total, *counts in zip(
            recipe_labels(summary.config), done.sum(axis=0), *columns, strict=True
        )
    ]
    return [["method", "correct", "standard error", "too few", "too many", "no answer"], *rows]


def _paired(summary: Summary) -> list[list[str]]:
    labels = recipe_labels(summary.config)
    if summary.paired is None or len(labels) < 2:
        return []
    n, total, variance = summary.paired

    def cell(row: int, column: int) -> str:
        if row == column or not n[row, column]:
            return ""
        difference, error = (
            100 * np.array([total[row, column], np.sqrt(variance[row, column])]) / n[row, column]
        )
        return f"{difference:+z.2f}" + ("" if np.isnan(error) else f" ({error:.2f})")

    return [
        ["", *labels],
        *([label, *(cell(r, c) for c in range(len(labels)))] for r, label in enumerate(labels)),
    ]
