"""The losses of the held-out tables, as tables x models."""

import pandas as pd

from scripts.stored import by_dataset, runs_in

CLASSES, NUMBERS = "held_out", "held_out_regression"
LOSSES = {CLASSES: "log_loss", NUMBERS: "rmse"}


def row_counts(study: str) -> pd.Series:
    """From the smallest table to the largest."""
    return pd.Series(
        {found.name: found.run["data"]["rows"] for found in runs_in(study)}
    ).sort_values()


def losses(study: str) -> pd.DataFrame:
    """Of the models that ran on every table."""
    return by_dataset(study, LOSSES[study]).dropna(axis=1)


def losses_over_catboost(study: str) -> pd.DataFrame:
    return losses(study).div(losses(study)["CatBoost"], axis=0)
