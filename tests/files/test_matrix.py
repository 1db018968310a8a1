import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.errors import InputError
from simstudy.files.matrix import read_matrix
from support import HARMAN, frame, indefinite, invoke, refused

NAMES = [f"q{n + 1}" for n in range(8)]
FULL = pd.DataFrame(HARMAN, NAMES, NAMES)
LOWER = FULL.where(np.tri(8, dtype=bool))
RAGGED = "\n".join(" ".join(map(str, row[: n + 1])) for n, row in enumerate(HARMAN))

NO_DIAGONAL = FULL.where(np.tri(8, k=-1, dtype=bool))
MEANS = pd.DataFrame({"MW": np.linspace(2, 4, 8), "s": 0.7}, NAMES)
CODES = [101, 205, 206, 317, 400, 402, 511, 512]
SDS = np.linspace(0.5, 9, 8)
SPSS = (
    "Korrelationen\n;;"
    + ";".join(NAMES)
    + "\n"
    + "".join(
        f"{name};Korrelation nach Pearson;{';'.join(f'{r:g}**'.replace('1**', '1') for r in row)}\n"
        f";Signifikanz (2-seitig){';<,001' * 8}\n;N{';305' * 8}\n"
        for name, row in zip(NAMES, HARMAN, strict=True)
    )
)

SAVED_AS = {
    "covariances": ((FULL * np.outer(SDS, SDS)).to_csv(), NAMES),
    "covariances in a triangle": ((LOWER / 7).to_csv(), NAMES),
    "large covariances in a triangle": ((LOWER * 1.1).to_csv(), NAMES),
    "item codes": (pd.DataFrame(HARMAN, CODES, CODES).to_csv(), list(map(str, CODES))),
    "SPSS, in German": (SPSS, NAMES),
    "means before": (MEANS.join(LOWER.set_axis(range(1, 9), axis=1)).to_csv(), NAMES),
    "means after": (LOWER.join(MEANS).to_csv(), NAMES),
    "means below": (pd.concat([LOWER, MEANS.T]).to_csv(), NAMES),
    "means, and a blank diagonal": (MEANS.join(NO_DIAGONAL).to_csv(), NAMES),
    "reliabilities in brackets": (MEANS.join(LOWER).to_csv().replace("1.0", "(.85)"), NAMES),
    "no diagonal": (NO_DIAGONAL.iloc[:, :-1].to_csv(), NAMES),
    "no diagonal, upper": (NO_DIAGONAL.T.to_csv(), NAMES),
    "header": (FULL.to_csv(index=False), NAMES),
    "both labels": (FULL.to_csv(), NAMES),
    "row labels": (FULL.to_csv(header=False), NAMES),
    "R's": (FULL.to_csv(sep=" ", index_label=False), NAMES),
    "bare": (FULL.to_csv(index=False, header=False), None),
    "numbered": (pd.DataFrame(HARMAN).to_csv(), None),
    "numbered from 1": (pd.DataFrame(HARMAN, columns=range(1, 9)).to_csv(index=False), None),
    "lower": (LOWER.to_csv(), NAMES),
    "upper": (LOWER.T.to_csv(index=False), NAMES),
    "ragged": (RAGGED, None),
    "ragged with commas": (",".join(NAMES) + "\n" + RAGGED.replace(" ", ","), NAMES),
    "European, with a title": ("Tabelle 2, N = 305\n\n" + FULL.to_csv(sep=";", decimal=","), NAMES),
    "from a journal": (
        LOWER.to_csv().replace("1.0", "\u2014").replace("0.846", ".846**") + "Note: p < .01",
        NAMES,
    ),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_every_layout_gives_the_same_matrix(kind):
    content, names = SAVED_AS[kind]
    Path("m.csv").write_text(content, encoding="utf-8")
    matrix = read_matrix(Path("m.csv"), bounded=True)
    np.testing.assert_allclose(matrix.values, HARMAN, rtol=0, atol=1e-12)
    assert list(matrix.names) == (names or [f"V{n + 1}" for n in range(8)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FULL.to_csv().replace("0.846", "0.864", 1), "line 2: the entry for q1 and q2 is not symmetric"),
        (FULL.to_csv().replace("0.881", "8.81"), "q2 and q3 is 8.81"),
        (FULL.to_csv().replace("0.881", "O.881"), "line 3: 'O.881' is not a number"),
        (LOWER.to_csv().replace("0.881", ""), "q2 and q3 is missing"),
        ((FULL - 0.1 * np.eye(8)).round(3).to_csv(), "in place of reliabilities"),
        (LOWER.to_csv().replace("1.0", "1.4").replace("0.846", ".846**"), "reliabilities or SDs"),
        (FULL.to_csv().replace("1.0", "10", 1), "q1 and q1 is 10, not 1"),
        (re.sub(r" ?1\.0", "", RAGGED), "a triangle that has none"),
        (FULL.where(np.tri(8, k=-1, dtype=bool)).iloc[1:, :-1].to_csv(), "a triangle that has none"),
        (FULL.iloc[::-1].to_csv(), "different orders"),
        (FULL[:5].to_csv(), "one row per item"),
        ("a,b\n" + "0,1\n" * 9, "drop `matrix`"),
    ],
)
def test_a_faulty_matrix_is_refused(content, message):
    Path("m.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_matrix(Path("m.csv"), bounded=True)


def test_smooth_prints_the_repaired_matrix_and_protects_files():
    matrix = frame(indefinite(5, 0))
    matrix.to_csv("m.csv", index=False)
    result = invoke("smooth", "m.csv", "--method", "higham_weighted", "--weights", "9,1,1,1,1")
    exact = simstudy.smooth(matrix, "higham_weighted", weights=[9, 1, 1, 1, 1]).matrix
    np.testing.assert_allclose(pd.read_csv(io.StringIO(result.stdout))[list(matrix)], exact, atol=1e-12)
    assert "Moved most" in result.stderr
    invoke("smooth", "m.csv", "--out", "new.csv")
    assert "unchanged" in invoke("smooth", "new.csv").stderr
    assert "--force" in refused("smooth", "m.csv", "--out", "new.csv")
    assert "input file" in refused("smooth", "m.csv", "--out", "m.csv", "--force")
