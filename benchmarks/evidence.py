"""The figures and plots of docs/which-rule.md, from its studies.

python benchmarks/evidence.py

The percent correct comes from the committed summaries. The calibration needs the stored rows.
"""

import numpy as np
import pandas as pd
from common import ROOT
from matplotlib.figure import Figure

import simstudy
from simstudy.report.figures import COLOURS, image, styled

DESIGNS = {
    "paper": "Debelak & Tran",
    "lim_jahng": "Lim & Jahng",
    "green": "Green et al.",
    "minor_factors": "Minor factors",
    "violations": "Pairs, guessing, skew",
    "cross_loadings": "Cross-loadings",
    "continuous": "Continuous",
    "booklets": "Booklets",
    "held_out": "Held out",
}
PLOTTED = {
    "major": "o",
    "parallel": "s",
    "ega": "^",
    "revised_parallel": "D",
    "map": "v",
    "hull": "P",
    "comparison_data": "X",
}
STUDIES = ("rules", "robustness")
SURE = 0.9
FEWEST_IN_A_BIN = 50


def by_design(paper: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    rows = pd.concat([paper.assign(design="paper"), others])
    titles = pd.Categorical(rows["design"].astype(str).map(DESIGNS), DESIGNS.values())
    return rows.assign(design=titles, rule=rows["rule"].astype(str))


def stored_rows() -> pd.DataFrame:
    rows = by_design(*(simstudy.load(ROOT / "results" / study) for study in STUDIES))
    return rows.assign(correct=100.0 * rows["correct"])


def summaries(suffix: str = "") -> pd.DataFrame:
    """A row for each condition that was run, and each rule."""
    files = (ROOT / f"results/{study}{suffix}/tables/summary.csv" for study in STUDIES)
    return by_design(*(pd.read_csv(file, low_memory=False) for file in files)).query("replications > 0")


def accuracy() -> None:
    fewer = summaries("-comparison-data")
    percent = pd.concat([summaries(), fewer]).pivot_table("correct", "design", "rule", observed=True)
    print(percent.round(1).T.to_string(), end="\n\n")
    # One data set to a condition, so the error includes the choice of the conditions.
    errors = fewer.groupby("design", observed=True)["correct"].agg(["size", "sem"])
    print("comparison_data", errors.round(1).to_string(), sep="\n", end="\n\n")
    (ROOT / "docs/rules.png").write_bytes(image(accuracy_plot(percent), "png"))


def calibration() -> None:
    verdicts = stored_rows().query("rule == 'major'")
    sure = verdicts[verdicts["probability"] > SURE].groupby("design", observed=True)["correct"]
    sizes = verdicts.groupby("design", observed=True).size()
    claims = {"data sets": sizes, "% sure": 100 * sure.size() / sizes, "% right when sure": sure.mean()}
    print(pd.DataFrame(claims).round(1).to_string())
    (ROOT / "docs/calibration.png").write_bytes(image(calibration_plot(verdicts), "png"))


@styled
def accuracy_plot(percent: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7.2, 3.6))
    axes = figure.subplots()
    for rule, marker in PLOTTED.items():
        size = 11 if rule == "major" else 5
        axes.plot(percent[rule], percent.index.astype(str), marker, markersize=size, label=rule)
    axes.invert_yaxis()
    axes.set(xlim=(0, 102), xlabel="Percent of data sets with the right number of dimensions")
    axes.grid(axis="y", color="0.9")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


@styled
def calibration_plot(verdicts: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6.6, 6))
    panels = figure.subplots(3, 3, sharex=True, sharey=True)
    for axes, (design, rows) in zip(panels.flat, verdicts.groupby("design", observed=True), strict=True):
        bins = rows.groupby(np.minimum(rows["probability"] * 10 // 1, 9))
        means = bins[["probability", "correct"]].mean().assign(size=bins.size())
        means = means[means["size"] >= FEWEST_IN_A_BIN]
        axes.axline((0, 0), (1, 1), color="0.75", linewidth=0.8)
        area = 8 + 120 * means["size"] / len(rows)
        axes.scatter(means["probability"], means["correct"] / 100, area, COLOURS[0], zorder=3)
        axes.set(title=design, xlim=(0.1, 1.05), ylim=(0.1, 1.05))
    figure.supxlabel("The probability that major claims")
    figure.supylabel("How often it is right")
    return figure


if __name__ == "__main__":
    accuracy()
    calibration()
