"""Set aside the training rows on which a booster decides when to stop."""

import numpy as np

from dsnn_bench.core.arrays import Bools, Ints
from dsnn_bench.learning.validation import hold_out
from dsnn_bench.table.table import Table


def split_for_stopping(
    table: Table, strata: Ints, share: float, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """Return masks of the rows to train on and to validate on, split as the run splits its folds.

    With times, the latest rows validate. With groups, no group is on both sides if that can be
    avoided.
    """
    if table.times is None or np.ptp(table.times) == 0:
        validation = hold_out(strata, table.groups, share, rng)
        return ~validation, validation
    last_training_time = np.quantile(table.times, 1 - share, method="lower")
    validation = table.times > last_training_time
    if not validation.any():  # The last time alone has more than that share of the rows.
        validation = table.times == last_training_time
    training = ~validation
    if table.groups is not None:
        of_other_groups = ~np.isin(table.groups, table.groups[validation])
        if of_other_groups.any():
            training = of_other_groups
    return training, validation


def with_every_class(training: Bools, validation: Bools, y: Ints) -> tuple[Bools, Bools]:
    """Move any class that the training rows lack into them, as no library can validate on it."""
    is_untrained = ~np.isin(y, y[training])
    return training | is_untrained, validation & ~is_untrained
