"""What the boosting libraries need, to run quietly on one thread and to take any table."""

from collections.abc import Mapping
from typing import Any

from dsnn_bench.core.importing import package_of
from dsnn_bench.kinds.clashes import names_of

DEFAULTS: Mapping[str, Mapping[tuple[str, ...], Any]] = {
    "lightgbm": {
        ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"): 1,
        ("verbose", "verbosity"): -1,
    },
    "xgboost": {("n_jobs", "nthread"): 1},
    "catboost": {
        ("thread_count",): 1,
        ("verbose", "silent", "logging_level"): False,
        ("allow_writing_files", "train_dir"): False,
        ("allow_const_label",): True,
    },
}
"""Each library's default values, under all the names of their parameter.

A value is set by the first name, unless the user has given any of them.
"""

_FOR_SECOND_CLASS = {"scale_pos_weight", "pos_bagging_fraction", "neg_bagging_fraction"}


def library_of(cls: type) -> str | None:
    """Return the boosting library that a class or any of its bases comes from, or None."""
    packages = (package_of(base.__module__) for base in cls.__mro__)
    return next((package for package in packages if package in DEFAULTS), None)


def weighs_classes(name: str, value: object) -> bool:
    """Return whether a parameter is a dict of class weights.

    `name` may lead into a pipeline, as `svc__class_weight` does.
    """
    return _bare_name(name) in ("class_weight", "class_weights") and isinstance(value, dict)


def takes_second_class_as_positive(name: str, value: object) -> bool:
    """Return whether a parameter is set so that it treats the second class as the positive one."""
    return _bare_name(name) in _FOR_SECOND_CLASS and value not in (None, 1)


def needs_two_classes(name: str, value: object) -> bool:
    """Return whether a parameter is set that its library ignores unless there are two classes."""
    balances = _bare_name(name) in names_of("lightgbm", "is_unbalance") and bool(value)
    return balances or takes_second_class_as_positive(name, value)


def _bare_name(name: str) -> str:
    """Return a parameter's name without the steps of a pipeline that lead to it."""
    return name.rpartition("__")[2]
