"""Detect from the data alone, whatever its name, that a column identifies each row's subject.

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

_LEAST_SUBJECTS = 5
_LEAST_OCCASIONS = 3
_LEAST_WITH_TRAITS = 10
"""Traits are judged only if at least this many subjects have more than one row."""
_TAKEN_TWICE = 0.05
"""This share of a panel's rows may repeat a subject's occasion."""
_LEAST_MEAN_ROWS = 1.5
"""Subjects have at least this many rows each, on average."""
_LARGEST_SHARE = 0.25
"""Traits are judged only if no subject has more than this share of the rows."""
_STEADY = 0.1
"""A trait varies within a subject by at most this share of its variance."""
_ROUGH = 0.5
"""A roughness above this means that values show no trend in their order. See `_roughness`."""
_LEVEL = 0.001
"""The significance level of the F-test that subjects differ."""


def marks_subjects(levels: Ints, others: Table, y: Floats, may_be_measured: bool) -> bool:
    """Return whether a column's values behave as subjects, by having traits or forming a panel.

    `levels` numbers the column's values from 0, in their order. `others` are the other features. A
    column that `may_be_measured`, as an altitude is, needs half of the features as its traits.
    """
    count = levels.max() + 1
    if count < _LEAST_SUBJECTS or len(levels) < _LEAST_MEAN_ROWS * count:
        return False
    least_traits = len(others.names) / 2 if may_be_measured else 0
    return _has_traits(levels, others, least_traits) or _forms_a_panel(levels, others, y)


def _has_traits(levels: Ints, others: Table, least_traits: float) -> bool:
    """Return whether other columns stay steady within each level and jump between levels.

    The jumps matter: an age also fixes an age band, but the band changes smoothly with the age.
    """
    sizes = np.bincount(levels)
    has_huge_subject = sizes.max() > _LARGEST_SHARE * len(levels)
    if np.count_nonzero(sizes > 1) < _LEAST_WITH_TRAITS or has_huge_subject:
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
        subject_means = means[column].dropna()
        is_number = isinstance(others.features[column], Numeric | Date)
        is_relabelling = subject_means.is_unique and (
            not is_number or np.ptp(subject_means) == len(subject_means) - 1
        )
        if is_relabelling:  # The trait only labels the same subjects in another way.
            continue
        # A trait with many different numbers is enough by itself. Any other is a weak sign,
        # because a category may belong to a broader one, as a town does to a region.
        signs += 2 if is_number and subject_means.nunique() > FEW else 1
    return bool(signs >= 2 and is_trait.sum() >= least_traits)


def _forms_a_panel(levels: Ints, others: Table, y: Floats) -> bool:
    """Return whether each level is measured about once at each value of some other column.

    Of two such crossed columns, the occasion is the one along which the target changes smoothly.
    """
    count, rows = levels.max() + 1, len(levels)
    if rows < _LEAST_OCCASIONS * count:
        return False
    for feature, values in others.columns():
        if _repeats_in_first_subject(levels, values):
            continue
        occasions = np.unique(values, return_inverse=True)[1]
        is_dense = 2 * rows >= count * (occasions.max() + 1)
        if not is_dense or codes_of(levels, occasions).max() + 1 < (1 - _TAKEN_TWICE) * rows:
            continue
        target = pd.Series(y).rank()
        residuals = target - target.groupby(occasions).transform("mean")
        subject_roughness = _roughness(residuals.groupby(levels).mean())
        occasion_roughness = _roughness(target.groupby(occasions).mean())
        if not feature.ordered and not occasion_roughness < _ROUGH:
            continue  # Words are occasions only if they sort along a trend, as `visit 2` does.
        if subject_roughness > max(_ROUGH, occasion_roughness) and _subjects_differ(
            residuals, levels, occasions
        ):
            return True
    return False


def _repeats_in_first_subject(levels: Ints, values: Floats) -> bool:
    """Return whether the first subject has few different values in this column.

    Such a column cannot hold occasions, and this check rules out most columns quickly.
    """
    first_subject = values[levels == 0]
    return 2 * len(np.unique(first_subject)) <= len(first_subject)


def _roughness(means: pd.Series | pd.DataFrame) -> pd.Series:
    """Return half of von Neumann's ratio: near 0 along a trend, and near 1 in a random order."""
    variance = means.var()
    return np.square(means.diff()).mean() / 2 / np.where(variance > 0, variance, np.nan)


def _subjects_differ(residuals: pd.Series, levels: Ints, occasions: Ints) -> bool:
    """Return whether an F-test finds that some subjects stay above others across occasions."""
    from scipy import special  # It is slow to import, and `init` seldom gets this far.

    means = residuals.groupby(levels).transform("mean")
    between, within = np.square(means).sum(), np.square(residuals - means).sum()
    df_between = levels.max()
    df_within = len(levels) - levels.max() - occasions.max() - 1
    if df_within < 1 or not within:
        return bool(between)
    f_statistic = between / df_between / (within / df_within)
    return bool(special.fdtrc(df_between, df_within, f_statistic) < _LEVEL)
