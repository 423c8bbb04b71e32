"""A model file of any release finds its classes, wherever they have moved."""

import pydoc
from collections import Counter

import pytest
from support import TESTS

from dsnn_bench.deploy.migrations import FORMER_NAMES, present_name
from dsnn_bench.deploy.trusted_types import TRUSTED_TYPES

OUR_TYPES = [path for path in TRUSTED_TYPES if path.startswith("dsnn_bench.")]


@pytest.mark.parametrize("release", ["models-1", "models-5", "models-6"])
def test_every_type_that_a_release_trusted_is_still_trusted(release):
    released = (TESTS / "samples" / release / "types.txt").read_text().split()
    assert set(map(present_name, released)) <= TRUSTED_TYPES


def test_each_of_our_trusted_types_is_defined_where_the_list_says():
    for path in OUR_TYPES:
        found = pydoc.locate(path)
        assert found, path
        assert f"{found.__module__}.{found.__name__}" == path


def test_no_two_stored_classes_have_or_had_the_same_name():
    names = Counter([*FORMER_NAMES, *(path.rpartition(".")[2] for path in OUR_TYPES)])
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("path", ["mine.Table", "dsnn_bench.runner.plan.Plan"])
def test_any_other_class_keeps_its_path(path):
    assert present_name(path) == path
