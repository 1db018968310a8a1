"""Where the items' wordings come from."""

import pandas as pd
import pyreadstat
import pytest
from reading import saved, select

from simstudy.files.items import wordings_of
from support import ratings

RATINGS = ratings(120, (4,))
PARTS = ["I am calm", "I feel tense", "I worry", "I sleep well"]
WORDINGS = dict(zip(RATINGS, PARTS, strict=True))
BODY = RATINGS.set_axis([f"R_{n}x" for n in range(120)]).to_csv(header=False)


def wordings(data, **keywords):
    return wordings_of(select(data, **keywords).items)


def survey(*rows):
    return saved("".join(",".join(row) + "\n" for row in rows) + BODY)


@pytest.mark.parametrize(
    ("write", "name"), [(pyreadstat.write_sav, "d.sav"), (pyreadstat.write_dta, "d.dta")]
)
def test_variable_labels_of_the_items_only(write, name):
    write(RATINGS.assign(age=range(200, 320)), name, column_labels=WORDINGS | {"age": "Age", "q4": None})
    assert wordings(name) == {item: WORDINGS[item] for item in ("q1", "q2", "q3")}
    assert wordings(name, columns="q1:q4", key="1234")["q2"] == "I feel tense"


@pytest.mark.parametrize("form", ["How true? - {}", "How true? [{}]"])
def test_a_second_header_row(form):
    texts = [form.format(part) for part in PARTS]
    records = [f'"{{""ImportId"":""QID{n}""}}"' for n in range(5)]
    for more in ([], [records]):
        path = survey(["ResponseId", *RATINGS], ["Response ID", *texts], *more)
        assert wordings(path) == dict(zip(RATINGS, texts, strict=True))
        assert wordings(pd.read_csv(path)) == wordings(path)


def test_an_empty_cell_in_a_data_frames_first_row_is_no_wording():
    path = survey(["id", *RATINGS], ["", *PARTS[:3], ""])
    assert wordings(pd.read_csv(path)) == wordings(path) == dict(zip(["q1", "q2", "q3"], PARTS, strict=False))


def test_statements_below_a_question_that_all_share():
    assert wordings(survey(["id", *RATINGS], ["Who", *["How true?"] * 4], ["", *PARTS])) == WORDINGS


def test_questions_that_span_their_parts():
    path = survey(["Respondent ID", "By day?", "", "At night?", ""], ["", *PARTS])
    found = wordings(path)
    assert (found["I feel tense"], found["I worry"]) == ("By day? - I feel tense", "At night? - I worry")


@pytest.mark.parametrize(
    "rows",
    [
        [["id", *RATINGS]],
        [["Exported by", "Jane Doe", "", "", ""], ["id", *RATINGS]],
        [["id", *RATINGS], ["R_77q", "my son is ill", "too tired", "ask my wife", "no time"]],
        [["id", *RATINGS], ["Jane Doe", *["withdrew"] * 4]],
        [["Respondent", *PARTS], ["id", *RATINGS]],
    ],
)
def test_titles_persons_and_codes_are_no_wordings(rows):
    path = survey(*rows)
    assert wordings(path) is None
    assert len(select(path).items) == 4


def test_a_long_table_has_them_as_the_value_labels_of_its_items():
    long = RATINGS.set_axis([1, 2, 3, 4], axis=1).reset_index(names="person").melt("person", var_name="item")
    labels = {"column_labels": {"value": "The response"}}
    pyreadstat.write_sav(long.astype(float), "bare.sav", **labels)
    assert not any(item.column.wording for item in select("bare.sav", long=list(long)).items)
    pyreadstat.write_sav(
        long.astype(float), "d.sav", **labels, variable_value_labels={"item": dict(enumerate(PARTS, 1))}
    )
    assert wordings("d.sav", long=list(long)) == dict(zip("1234", PARTS, strict=True))
