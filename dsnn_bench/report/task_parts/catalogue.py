"""Forwards names that have moved, until their importers are changed."""

from typing import Any

from dsnn_bench.report import data_description


def parts_of(task: object) -> Any:
    return data_description
