"""Sections of a config, whose classes are built only when they are needed."""

import pickle

from pydantic import SerializeAsAny

from simstudy.methods import Options


class UnbuiltInner(Options):
    count: int


class UnbuiltOuter(Options):
    inner: SerializeAsAny[Options]


def test_a_worker_can_dump_nested_sections_that_it_has_never_validated():
    sent = UnbuiltOuter.model_construct(inner=UnbuiltInner.model_construct(count=3))
    assert not UnbuiltInner.__pydantic_complete__
    received = pickle.loads(pickle.dumps(sent))
    assert UnbuiltInner.__pydantic_complete__
    assert received.model_dump_json() == '{"inner":{"count":3}}'
