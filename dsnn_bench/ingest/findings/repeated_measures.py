"""Tell from the data alone, whatever its name, that a column says whom each row is of.

There are two signs. Subjects have **traits**: other columns that stay nearly the same within each
one. Or they form a **panel**: each is measured once at each of some occasions.
"""

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.ingest.copies import codes_of
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.features import Date, Numeric
from dsnn_bench.table.table import Table

_LEAST_SUBJECTS, _LEAST_OCCASIONS = 5, 3
_LEAST_WITH_TRAITS = 10
_TAKEN_TWICE = 0.05
"""This share of a panel's rows may repeat a subject's occasion."""
_LEAST_MEAN_ROWS, _LARGEST_SHARE = 1.5, 0.25
_STEADY = 0.1
"""A trait varies within a subject by at most this share of its variance."""
_ROUGH = 0.5
"""A roughness above this says that the order of some values tells nothing. See `_roughness`."""
_LEVEL = 0.001


def marks_subjects(levels: Ints, others: Table, y: Floats, may_be_measured: bool) -> bool:
    """`levels` numbers the column's values from 0, in their order. `others` are the features.

    A column that `may_be_measured`, as an altitude is, needs half of the features as its traits.
    """
    count = levels.max() + 1
    if count < _LEAST_SUBJECTS or len(levels) < _LEAST_MEAN_ROWS * count:
        return False
    least_traits = len(others.names) / 2 if may_be_measured else 0
    return _has_traits(levels, others, least_traits) or _forms_a_panel(levels, others, y)


def _has_traits(levels: Ints, others: Table, least_traits: float) -> bool:
    """An age also fixes a band of ages, but smoothly. A trait jumps from subject to subject."""
    sizes = np.bincount(levels)
    if np.count_nonzero(sizes > 1) < _LEAST_WITH_TRAITS or sizes.max() > _LARGEST_SHARE * len(
        levels
    ):
        return False
    is_repeated = sizes[levels] > 1
    values = pd.DataFrame(others.values[is_repeated])
    by_level = values.groupby(levels[is_repeated])
    means = by_level.mean()
    freedom = (by_level.count() - 1).clip(lower=0).sum()
    within = np.square(values - by_level.transform("mean")).sum() / freedom.where(freedom > FEW)
    is_trait = (within < _STEADY * values.var()) & (_roughness(means) > _ROUGH)
    signs = 0
    for column in np.flatnonzero(is_trait):
        own = means[column].dropna()
        is_number = isinstance(others.features[column], Numeric | Date)
        is_new_name = own.is_unique and (not is_number or np.ptp(own) == len(own) - 1)
        # A kind may belong to a broader kind, as a town does to a region, so that is a weak sign.
        signs += 0 if is_new_name else 2 if is_number and own.nunique() > FEW else 1
    return bool(signs >= 2 and is_trait.sum() >= least_traits)


def _forms_a_panel(levels: Ints, others: Table, y: Floats) -> bool:
    """Of two crossed columns, the occasion is the one along which the target changes smoothly."""
    count, rows = levels.max() + 1, len(levels)
    if rows < _LEAST_OCCASIONS * count:
        return False
    for feature, values in others.columns():
        if _repeats_soon(levels, values):
            continue
        occasions = np.unique(values, return_inverse=True)[1]
        is_dense = 2 * rows >= count * (occasions.max() + 1)
        if not is_dense or codes_of(levels, occasions).max() + 1 < (1 - _TAKEN_TWICE) * rows:
            continue
        target = pd.Series(y).rank()
        residuals = target - target.groupby(occasions).transform("mean")
        of_subjects = _roughness(residuals.groupby(levels).mean())
        of_occasions = _roughness(target.groupby(occasions).mean())
        if not feature.ordered and not of_occasions < _ROUGH:
            continue  # Words are occasions only if they sort along a trend, as `visit 2` does.
        if of_subjects > max(_ROUGH, of_occasions) and _differ(residuals, levels, occasions):
            return True
    return False


def _repeats_soon(levels: Ints, values: Floats) -> bool:
    """A quick way to rule out most columns: the first subject has few different values."""
    own = values[levels == 0]
    return 2 * len(np.unique(own)) <= len(own)


def _roughness(means: pd.Series | pd.DataFrame) -> pd.Series:
    """Von Neumann's ratio, halved. It is near 0 along a trend, and near 1 in a random order."""
    variance = means.var()
    return np.square(means.diff()).mean() / 2 / np.where(variance > 0, variance, np.nan)


def _differ(residuals: pd.Series, levels: Ints, occasions: Ints) -> bool:
    """By an F-test, whether some subjects stay above the others from one occasion to the next."""
    from scipy import special  # It is slow to import, and `init` seldom gets this far.

    means = residuals.groupby(levels).transform("mean")
    between, within = np.square(means).sum(), np.square(residuals - means).sum()
    freedoms = levels.max(), len(levels) - levels.max() - occasions.max() - 1
    if freedoms[1] < 1 or not within:
        return bool(between)
    return bool(special.fdtrc(*freedoms, between / freedoms[0] / (within / freedoms[1])) < _LEVEL)
