"""Reference eigenvalues for parallel analysis, drawn once and shared by the rules that can share them."""

import threading
from functools import partial
from typing import Literal

from simstudy.evidence import Evidence
from simstudy.retention import null_data
from simstudy.retention.draws import BATCH, Pool
from simstudy.retention.simulation import SimulatedMatrices, estimated, normal_correlations
from simstudy.smoothers.knol_berger import KnolBerger

Kind = Literal["permutation", "bootstrap", "normal", "coin_flip"]
FROM_RESPONSES = ("permutation", "bootstrap")

_SMOOTH = KnolBerger().apply
_BYTES_KEPT = 32_000_000
# References that depend on the sizes alone outlive a data set. The oldest make room for new ones.
_shared_pools: dict[object, Pool] = {}
_shared_lock = threading.Lock()


def pool(evidence: Evidence, kind: Kind, axes: bool) -> Pool:
    """The draws for these data; with `axes`, under squared multiple correlations."""
    if kind not in FROM_RESPONSES:
        return _shared_pool(evidence, kind, axes)
    key = (kind, evidence.estimator.identity)
    simulation = evidence.once(key, lambda: _from_responses(evidence, kind))
    return evidence.once((*key, axes), lambda: _pool_of(simulation, axes))


def _shared_pool(evidence: Evidence, kind: Kind, axes: bool) -> Pool:
    """The draws that all data sets of this size share."""
    persons, items = evidence.persons, evidence.items
    categories = (evidence.data.categories or 2) if kind == "coin_flip" else 0
    seed = (evidence.shared_seed, kind, persons, items, categories)
    key = (seed, evidence.estimator.identity, axes)
    with _shared_lock:
        if key not in _shared_pools:
            _make_room()
            if kind == "coin_flip":
                source = estimated(evidence.estimator, null_data.coin_flips(persons, items, categories))
                simulation = SimulatedMatrices(source, items * (persons + items), seed, _SMOOTH)
            else:
                source = normal_correlations(persons, items)
                simulation = SimulatedMatrices(source, items**2, seed, smooth=None)
            _shared_pools[key] = _pool_of(simulation, axes)
        return _shared_pools[key]


def _make_room() -> None:
    while sum(kept.bytes for kept in _shared_pools.values()) > _BYTES_KEPT:
        oldest = next(iter(_shared_pools))
        del _shared_pools[oldest]


def _from_responses(evidence: Evidence, kind: Kind) -> SimulatedMatrices:
    data = evidence.template
    data_sets = null_data.permuted(data) if kind == "permutation" else null_data.resampled(data)
    bytes_of_a_batch = 8 * BATCH * data.items**2
    return SimulatedMatrices(
        estimated(evidence.estimator, data_sets, data),
        data.items * (data.persons + data.items),
        (evidence.seed, kind),
        _SMOOTH,
        remembered=_BYTES_KEPT // bytes_of_a_batch,
    )


def _pool_of(simulation: SimulatedMatrices, axes: bool) -> Pool:
    return Pool(partial(simulation.eigenvalues, axes=axes), "Reference draws")
