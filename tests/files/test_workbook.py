"""Worksheets, and the files of statistical packages."""

import zipfile

import numpy as np
import openpyxl
import pyreadstat
import pytest
from reading import assert_reads_as, refusal, saved, select

from support import ratings

RATINGS = ratings(80)


def edited(**cells):
    path = saved(RATINGS.reset_index(names="id"), "xlsx")
    book = openpyxl.load_workbook(path)
    for place, value in cells.items():
        book.active[place] = value
        book.active[place].fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    book.save(path)
    return path


@pytest.mark.parametrize(
    "cells",
    [
        {"J2": "late"},
        {"K2": "mean", "L2": 3.1, "K3": "SD", "L3": 1.2},
        {"L40": "late", "L41": "late"},
        {"A84": "Source: ours"},
        {"C83": "See above"},
    ],
)
def test_a_note_in_the_margin_shifts_no_name(cells):
    assert_reads_as(edited(**cells), RATINGS)


def test_a_coloured_cell_far_out_is_nothing():
    assert_reads_as(edited(XFD1048576=None), RATINGS)


def test_a_value_far_below_the_table_is_named():
    assert "cell BZ1048576" in str(refusal(edited(BZ1048576="x")))


def test_a_formula_without_a_value_matters_only_in_an_item():
    assert "line 5: column q2 has a formula" in str(refusal(edited(C5="=B5")))
    sums = {"J1": "sum"} | {f"J{row}": f"=SUM(B{row}:I{row})" for row in range(2, 82)}
    assert "exclude=['sum']" in str(refusal(edited(**sums)))
    assert_reads_as(edited(**sums), RATINGS, exclude="sum")


def test_a_workbook_that_unpacks_hugely_is_refused():
    path = edited()
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b"<c><v>1</v></c>" * 2_000_000)
    assert "unpacks to 30 MB" in str(refusal(path))


@pytest.mark.parametrize("form", ["xlsx", "sav", "dta"])
def test_ids_stay_whole_numbers(form):
    (ids,) = select(saved(RATINGS.assign(id=10**9 + np.arange(80.0)), form)).ids
    assert repr(ids.as_written()[:2]) == "[1000000000, 1000000001]"


@pytest.mark.parametrize("odd", [1e13, -1e12, 1e300, 0])
def test_an_odd_spss_date_is_no_obstacle(odd):
    dates = np.append(13.9e9 + 86400 * np.arange(79), odd)
    pyreadstat.write_sav(RATINGS.assign(day=dates), "data.sav", variable_format={"day": "DATE11"})
    assert_reads_as("data.sav", RATINGS)
