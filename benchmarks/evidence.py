"""The figures and plots of docs/which-rule.md, from the stored rows of its two studies.

python benchmarks/evidence.py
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
PLOTTED = {"major": "o", "parallel": "s", "ega": "^", "revised_parallel": "D", "map": "v"}
SURE = 0.9
FEWEST_IN_A_BIN = 50


def stored_rows() -> pd.DataFrame:
    paper = simstudy.load(ROOT / "results/rules").assign(design="paper")
    rows = pd.concat([paper, simstudy.load(ROOT / "results/robustness")])
    titles = pd.Categorical(rows["design"].astype(str).map(DESIGNS), DESIGNS.values())
    return rows.assign(design=titles, rule=rows["rule"].astype(str), correct=100.0 * rows["correct"])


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
    figure.legend(loc="outside upper center", ncols=len(PLOTTED))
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
    rows = stored_rows()
    percent = rows.pivot_table("correct", "design", "rule", observed=True)
    verdicts = rows[rows["rule"] == "major"]
    sure = verdicts[verdicts["probability"] > SURE].groupby("design", observed=True)["correct"]
    sizes = verdicts.groupby("design", observed=True).size()
    print(percent.round(1).T.to_string(), end="\n\n")
    claims = {"data sets": sizes, "% sure": 100 * sure.size() / sizes, "% right when sure": sure.mean()}
    print(pd.DataFrame(claims).round(1).to_string())
    (ROOT / "docs/rules.png").write_bytes(image(accuracy_plot(percent), "png"))
    (ROOT / "docs/calibration.png").write_bytes(image(calibration_plot(verdicts), "png"))
