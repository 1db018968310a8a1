"""A file as people really save it gives the result of the clean one, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import simstudy
from simstudy.files import delimited, table
from support import analyze_json, binary, frame, latent_scores, ratings, refused, shared

DATA = binary(120, (3, 2))
CLEAN = DATA.to_csv(index=False)
IDS = [f"p{n:03}" for n in range(len(DATA))]


def read(content, *options, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return analyze_json(name, "--rule", "parallel", "--rules", "kaiser", *options)


def refusal(content, *options):
    Path("data.csv").write_text(content)
    return refused("analyze", "data.csv", *options)


def assert_same(result, data=DATA):
    np.testing.assert_allclose(result["correlation"], simstudy.tetrachoric(data).matrix, rtol=0, atol=1e-12)
    assert result["persons"] == len(data)


def with_cell(data, row, column, value):
    changed = data.astype(object)
    changed.loc[row, column] = value
    return changed.to_csv(index=False)


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": DATA.astype(float).to_csv(index=False, sep=";", decimal=","),
    "aligned with spaces": DATA.to_string(index=False),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quoted": DATA.to_csv(index=False, quoting=1),
    "no header": DATA.to_csv(index=False, header=False),
    "no header, with ids": DATA.set_axis(IDS).to_csv(header=False),
    "numbers as header": DATA.set_axis(range(5), axis=1).to_csv(index=False),
    "item codes as header": DATA.set_axis([101, 205, 317, 12, 40], axis=1).to_csv(index=False),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows title": ("Prüfung, Frühjahr\n\n" + CLEAN.replace(",", ";") + ";;;;\n").encode("cp1252"),
    "padded title": "Spring test,,,,\nExported,2026\n,,,,\n" + CLEAN,
    "title and no header": "Spring test\n" + DATA.to_csv(index=False, header=False),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank lines and a footnote": CLEAN.replace("\n", "\n\n") + "Source: our own data\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "a row of means": DATA.set_axis(IDS).to_csv() + "Mean," + ",".join(map(str, DATA.mean())),
    "pandas' index": DATA.to_csv(),
    "R's row names": DATA.set_axis(IDS).to_csv(sep=" ", index_label=False),
    "shuffled numeric ids": DATA.assign(Matrikel=np.random.default_rng(0).permutation(120) * 7).to_csv(
        index=False
    ),
    "a total score": DATA.assign(total=DATA.sum(axis=1)).to_csv(index=False),
    "mixed codes": (DATA * [1, 1, 2, 2, 5] + [0, 1, 0, -1, 0]).to_csv(index=False),
    "labels in any case": DATA.map(["Wrong", "right"].__getitem__)
    .to_csv(index=False)
    .replace("right", "RIGHT ", 9),
    "labels and no header": DATA.map(["No", "Yes"].__getitem__).to_csv(index=False, header=False),
    "booleans": DATA.astype(bool).to_csv(index=False),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_gives_the_result_of_the_clean_file(kind):
    assert_same(read(SAVED_AS[kind]))


def test_what_is_left_out_is_named():
    result = read(DATA.assign(q6=1, ID=IDS).to_csv(index=False))
    assert_same(result)
    assert (result["dropped_items"], result["left_out"]) == (["q6"], ["ID"])
    assert "Left out ID" in result["notes"][0] and "Dropped q6" in result["notes"][1]


@pytest.mark.parametrize(
    ("name", "encoding"), [("Größe", "cp1252"), ("阂骸鼻拔阂", "utf-8"), ("Вопрос", "utf-16")]
)
def test_letters_survive_in_names(name, encoding):
    assert read(CLEAN.replace("q1", name).encode(encoding))["item_names"][0] == name


@pytest.mark.parametrize(
    ("code", "options"),
    [("", ()), ("NA", ()), (".", ()), (-1, ("--missing", "-1")), (9, ("--missing", "8,9.0"))],
)
def test_missing_responses(code, options):
    holed = DATA.mask(np.arange(600).reshape(120, 5) % 11 == 0)
    assert_same(read(holed.astype(object).fillna(code).to_csv(index=False), *options), holed)


def test_columns_are_chosen_by_name_range_or_pattern():
    wider = DATA.assign(age=np.arange(120) % 40 + 18).to_csv(index=False)
    for options in ((), ("--exclude", "AGE"), ("--columns", "q*"), ("--columns", "q1,q2:q5")):
        assert_same(read(wider, *options))
    assert "Did you mean 'age'" in refusal(wider, "--exclude", "agee")


def test_workbooks_spss_and_stata():
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"About": ["nothing here"]}).to_excel(book, sheet_name="Notes", index=False)
        DATA.to_excel(book, sheet_name="Spring", startrow=2, startcol=1, index=False)
    assert_same(analyze_json("data.xlsx"))
    with pd.ExcelWriter("data.xlsx", mode="a") as book:
        DATA[:60].to_excel(book, sheet_name="Autumn")
    assert "Spring, Autumn" in refused("analyze", "data.xlsx")
    assert_same(analyze_json("data.xlsx", "--sheet", "Autumn"), DATA[:60])

    holes = np.eye(120, 5, dtype=bool)
    labels = {"q1": {0: "zilch", 1: "all right"}}
    coded = DATA.mask(holes, 9).astype(float)
    pyreadstat.write_sav(
        coded, "data.sav", variable_value_labels=labels, missing_ranges={n: [9] for n in DATA}
    )
    DATA.mask(holes).to_stata("data.dta")
    for name in ("data.sav", "data.dta"):
        assert_same(analyze_json(name), DATA.mask(holes))


def test_ordered_labels_are_never_sorted_by_the_alphabet():
    words = ["", "never", "rarely", "sometimes", "often", "always"]
    worded = ratings().map(words.__getitem__)
    exact = simstudy.polychoric(ratings()).matrix
    np.testing.assert_allclose(
        read(worded.to_csv(index=False), "--order", ",".join(words))["correlation"], exact
    )
    np.testing.assert_allclose(
        simstudy.polychoric(worded.astype(pd.CategoricalDtype(words, ordered=True))).matrix, exact
    )


def test_two_unknown_labels_make_an_item_and_the_direction_is_stated():
    result = read(DATA.assign(q1=DATA["q1"].map(["cat", "dog"].__getitem__)).to_csv(index=False))
    assert_same(result)
    assert "q1 ('dog')" in result["notes"][-1]


MEASURED = frame(latent_scores(120, (4,)).round(2))
REFUSED = {
    "a typing error": (with_cell(DATA, 17, "q3", 11), "line 19: q3 has the value 11", "--missing 11"),
    "a rare 2": (with_cell(DATA, 0, "q2", 2), "line 2: q2 has the value 2", "--keep-codes"),
    "an undeclared missing code": (DATA.mask(np.eye(120, 5)[np.arange(120) % 5] > 0, 9).to_csv(), "value 9"),
    "a code beyond a rating scale": (with_cell(ratings(), 5, "q1", -9), "line 7: q1 has the value -9"),
    "999 among measurements": (with_cell(MEASURED, 3, "q4", 999), "line 5: q4 has the value 999"),
    "text among measurements": (with_cell(MEASURED, 3, "q1", "1.2.3"), "line 5: column q1 has '1.2.3'"),
    "thousands": ((MEASURED * 150 + 900).round().map("{:,.0f}".format).to_csv(), "thousands separator"),
    "a short line": (CLEAN + "1,0\n", "line 122 has 2 values"),
    "a long line": (CLEAN + "1,0,1,0,1,1\n", "line 122 has 6 values"),
    "an open quotation": (CLEAN + '1,"0,1,0,1\n1,1,1,1,1\n', "line 122"),
    "a repeated name": (CLEAN.replace("q2", "q1"), "more than one column named q1"),
    "numbers or responses": (
        "1,2,3,4,5\n" + ratings(99, (5,)).to_csv(index=False, header=False),
        "--no-header",
    ),
    "a matrix": (DATA.corr().to_csv(), "--matrix"),
    "one column": ("0101\n1101\n0001\n", "its own column"),
    "only a header": ("q1,q2,q3\n", "no rows below its header"),
    "nothing": ("", "empty"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_is_refused_with_the_place_and_the_way_out(kind):
    content, *phrases = REFUSED[kind]
    message = refusal(content)
    assert all(phrase in message for phrase in phrases), message


def test_real_categories_are_not_taken_for_stray_codes():
    unused = ratings().assign(q1=ratings()["q1"].replace({3: 2, 4: 5}))
    partial_credit = DATA.assign(q6=np.random.default_rng(0).binomial(2, 0.3 + 0.3 * DATA["q1"]))
    for content, options in (
        (unused.to_csv(), ()),
        ((ratings() - 3).to_csv(), ()),
        (partial_credit.to_csv(), ()),
        (with_cell(DATA, 0, "q2", 2), ["--keep-codes"]),
    ):
        assert read(content, *options)["estimator"] == "polychoric"


@pytest.mark.parametrize(
    "name", ["absent.csv", "bad.xlsx", "bad.sav", "bad.dta", "bad.xls", "bad.csv", "folder"]
)
def test_an_unreadable_file_is_named(name):
    Path("folder").mkdir()
    if name.startswith("bad"):
        Path(name).write_bytes(bytes(range(256)))
    assert name in refused("analyze", name)


@pytest.mark.parametrize(
    ("module", "limit"), [(table, "MAX_CELLS"), (table, "MAX_COLUMNS"), (delimited, "MAX_BYTES")]
)
def test_limits(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 4)
    assert "limit" in refusal(CLEAN)


@pytest.mark.parametrize("name", ["mixed_codes", "labels", "exported", "constant_item"])
def test_reference_inputs_match_the_clean_file(name):
    result, clean = (analyze_json(shared(f"inputs/{file}.csv")) for file in (name, "clean"))
    for key in ("persons", "correlation", "decisions", "loadings", "kmo", "bartlett"):
        assert result[key] == clean[key]
