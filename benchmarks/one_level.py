"""How often a test without a hierarchy gets a broad or a narrow level: the figures of docs/levels.md."""

import tempfile

import simstudy

PLAIN = {"factors": {"uniform": [1, 6]}, "factor_correlations": {"uniform": [0, 0.2]}}
TESTS = {
    "plain": PLAIN,
    "dependent pairs": PLAIN | {"dependent_pairs": {"count": 2, "correlation": 0.3}},
    "minor factors": PLAIN | {"minor_factors": {"share": {"uniform": [0.1, 0.3]}}},
    **{f"r = {r}": {"factors": {"uniform": [3, 6]}, "factor_correlations": r} for r in (0.2, 0.3, 0.4, 0.5)},
}
KINDS = {"binary": {"thresholds": {"uniform": [-1, 1]}}, "ratings": {"categories": 5}, "measurements": {}}
STUDY = {
    "name": "one-level",
    "seed": 31,
    "replications": 20,
    "design": {"persons": [200, 1000, 5000], "test": TESTS, "kind": KINDS},
    "population": {
        "<<": ["$test", "$kind"],
        "items_per_factor": {"uniform": [4, 12]},
        "loadings": {"uniform": [0.5, 0.8]},
    },
    "analysis": {
        "rules": [
            {"method": "major", "level": each, "label": each} for each in ("broad", "verdict", "narrow")
        ]
    },
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = simstudy.load(simstudy.run(STUDY, folder, jobs=1))
    counts = rows.pivot(index=["test", "kind", "persons", "replication"], columns="rule", values="dimensions")
    further = counts[["broad", "narrow"]].ne(counts["verdict"], axis=0)
    further["one level"] = ~further.any(axis=1)
    print((100 * further.groupby("test", observed=True).mean()).round(1).to_string())
