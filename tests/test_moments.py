from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from simstudy.correlations import Pearson
from simstudy.evidence import Evidence
from simstudy.moments import Moments
from simstudy.responses import Responses
from simstudy.smoothers import BentlerYuan

NAMES = tuple("abcd")


def table(kind, missing, persons=90):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(persons, 4)) + rng.normal(size=(persons, 1))
    if kind != "continuous":
        values = np.digitize(values, [0.3] if kind == "binary" else [-1, 0, 1.2]).astype(float)
    if kind == "uneven":
        values = values**2
    return pd.DataFrame(values, columns=NAMES).mask(rng.random(values.shape) < missing)


def responses_of(data, kind, groups=None):
    coded = kind in ("binary", "ratings")
    return Responses((data.fillna(-1).astype(np.int8) if coded else data).to_numpy().T, NAMES, groups)


every_kind = pytest.mark.parametrize("kind", ["binary", "ratings", "uneven", "continuous"])
with_and_without_gaps = pytest.mark.parametrize("missing", [0, 0.2])


@every_kind
@with_and_without_gaps
def test_the_summary_matches_pandas(kind, missing):
    data = table(kind, missing)
    moments, seen, centred = (
        Moments(responses_of(data, kind)),
        data.notna() * 1,
        (data - data.mean()).fillna(0),
    )
    np.testing.assert_allclose(moments.means, data.mean())
    np.testing.assert_array_equal(moments.pair_persons, seen.T @ seen)
    np.testing.assert_allclose(moments.covariances, data.cov())
    np.testing.assert_allclose(moments.cross_products, centred.T @ centred)
    for name, cuts in zip(NAMES, moments.thresholds, strict=True):
        below = data[name].value_counts(normalize=True).sort_index().cumsum().to_numpy()[:-1]
        np.testing.assert_allclose(cuts, [] if kind == "continuous" else norm.ppf(below), atol=1e-12)


@every_kind
@with_and_without_gaps
def test_a_whole_weight_counts_as_so_many_persons(kind, missing):
    data, weights = table(kind, missing), np.arange(90) % 3 + 1
    weighted = Moments(replace(responses_of(data, kind), weights=weights))
    repeated = Moments(responses_of(data.loc[data.index.repeat(weights)], kind))
    for name in ("thresholds", "means"):
        np.testing.assert_allclose(getattr(weighted, name), getattr(repeated, name), atol=1e-12)
    for name in ("margins", "pair_weights", "cross_products"):
        np.testing.assert_allclose(getattr(weighted, name) * weights.mean(), getattr(repeated, name))
    np.testing.assert_allclose(weighted.pair_sums.correlations(), repeated.pair_sums.correlations())


@every_kind
@with_and_without_gaps
def test_within_groups_the_freedom_is_that_of_the_centring_matrices(kind, missing):
    data, groups = table(kind, missing), np.arange(90) % 40
    moments = Moments(responses_of(data, kind, groups))
    centring = []
    for name in NAMES:
        seen = data[name].notna().to_numpy()
        together = np.equal.outer(groups, groups) * np.outer(seen, seen)
        centring.append(np.diag(seen) - together / np.maximum(together.sum(axis=1), 1))
    freedom = np.einsum("iab,jab->ij", centring, centring)
    centred = (data - data.groupby(groups).transform("mean")).fillna(0)
    np.testing.assert_allclose(moments.pair_freedom, freedom)
    np.testing.assert_allclose(moments.covariances, centred.T @ centred / freedom, atol=1e-12)


def test_all_views_of_a_data_set_share_one_summary():
    evidence = Evidence.of(responses_of(table("binary", 0), "binary"), 1, 1)
    assert evidence.under(Pearson(), BentlerYuan()).moments is evidence.moments
    assert not evidence.moments.covariances.flags.writeable
