"""How many decisions of the full design differ between `precision: study` and `precision: tight`."""

import tempfile
from pathlib import Path

from common import full_config

import simstudy

REPLICATIONS = 200


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        study, tight = (
            simstudy.load(
                simstudy.run(full_config(precision=level, replications=REPLICATIONS), Path(folder, level))
            )
            for level in ("study", "tight")
        )
    study["differs"] = study["dimensions"].fillna(-1) != tight["dimensions"].fillna(-1)
    counts = study.groupby("smoother")["differs"].agg(differ="sum", decisions="size")
    print(counts.assign(per_10000=1e4 * counts["differ"] / counts["decisions"]).round(2))
    print(f"Fallbacks to cvxpy: {study['fallback'].sum()} (study), {tight['fallback'].sum()} (tight)")


if __name__ == "__main__":
    main()
