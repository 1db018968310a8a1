from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.measures import CorrelationRmse
from simstudy.retention import Kaiser
from simstudy.retention.base import Decision
from support import config, invoke, refused, run


def test_the_files_of_a_replay_lead_to_the_stored_row():
    run(config({"missing": 0.05, "lengths": "2:1"}))
    rows = simstudy.load("out").query("indefinite and smoother == 'higham' and items == 12")
    row = rows.iloc[-1]
    invoke("replay", "out", f"condition={row.condition}", "--replication", row.replication, "--out", "one")
    assert list(pd.read_csv("one/items.csv")["scale"]) == [1] * 8 + [2] * 4
    assert pd.read_csv("one/persons.csv").shape == (60, 2)
    matrix = simstudy.tetrachoric(pd.read_csv("one/responses.csv")).matrix
    np.testing.assert_allclose(pd.read_csv("one/correlation-tetrachoric.csv"), matrix, atol=1e-12)
    smoothed = pd.read_csv("one/smoothed-tetrachoric-higham.csv")
    np.testing.assert_allclose(smoothed, simstudy.smooth(matrix, "higham").matrix, atol=1e-3)
    steps = pd.read_csv("one/statistics.csv").query("smoother == 'higham'")
    np.testing.assert_allclose(steps["observed"], np.linalg.eigvalsh(smoothed)[::-1], atol=1e-12)
    assert (steps["observed"] > steps["threshold"]).argmin() == row.dimensions
    assert (
        pd.read_csv("one/decisions.csv").set_index("smoother").loc["higham", "dimensions"] == row.dimensions
    )


@pytest.mark.parametrize(
    ("owner", "name", "changed"),
    [(Kaiser, "decide", lambda *_: Decision(0)), (CorrelationRmse, "compute", lambda *_: 5.0)],
    ids=["answer", "measure"],
)
def test_a_replay_that_differs_from_the_stored_row_says_so(monkeypatch, owner, name, changed):
    run(
        config(
            analysis={"smoothers": "higham", "rules": "kaiser"}, measures="correlation_rmse", replications=1
        )
    )
    monkeypatch.setattr(owner, name, changed)
    result = invoke("replay", "out", "items=6", "correlation=1", "--out", "one", status=3)
    assert "does not give its stored answer" in result.stderr and not Path("one").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["items=6"], "2 conditions match"),
        (["items=7"], "Choose from: 6, 12"),
        (["itmes=6"], "Did you mean 'items'"),
        (["items=6", "correlation=.5", "--replication", 13], "from 1 to 12"),
        (["items=6", "correlation=.5", "--out", "."], "responses.csv already exists"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(arguments, message):
    run(config())
    Path("responses.csv").write_text("mine")
    assert message in refused("replay", "out", *arguments)
    assert Path("responses.csv").read_text() == "mine"
