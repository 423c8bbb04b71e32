"""Importing this does what every new process would spend seconds on, so that forks need not."""

import numba  # noqa: F401

import dsnn_bench.deploy.fitting  # noqa: F401
from dsnn_bench.core.compiled import compile_all
from dsnn_bench.kinds.catalogue import models_for

for kind in models_for("classification").values():
    kind.class_for("classification")
compile_all()
