"""scikit-learn's histogram gradient boosting."""

from typing import Any

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.models.boosters.booster import (
    Arguments,
    Booster,
    BoosterClassifier,
    BoosterRegressor,
)
from dsnn_bench.models.foreign.frames import FrameStyle
from dsnn_bench.table.table import Table

_MOST_ROWS_WITHOUT_STOPPING = 10_000
"""With more rows than this, scikit-learn's `early_stopping="auto"` stops early."""


class Boosting(Booster):
    effort = 1.0

    def _validation_share(self, rows: int) -> float:
        """Return the share of the rows that scikit-learn would set aside.

        We split them off ourselves, because its split would ignore groups and time, and would
        refuse a class of one row.
        """
        estimator = self._unfitted()
        stops_early, amount = estimator.early_stopping, estimator.validation_fraction
        if stops_early == "auto":
            stops_early = rows > _MOST_ROWS_WITHOUT_STOPPING
        if not stops_early or amount is None:  # With None, it watches the training loss.
            return 0
        return amount / rows if isinstance(amount, int) else amount

    def _params(self, *, stops_early: bool) -> Arguments:
        return (self.params or {}) | {"early_stopping": stops_early}

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        return {"X_val": inputs, "y_val": y, "sample_weight_val": weights}

    def _params_found_by(self, trial: Any) -> Arguments:
        """Return the best number of trees. It is the best score's index, as score 0 has no tree."""
        return {"max_iter": max(int(trial.validation_score_.argmax()), 1)}

    def _frame_style(self, table: Table) -> FrameStyle:
        """Keep only the commonest levels of a column that has more levels than there are bins.

        scikit-learn would refuse such a column.
        """
        most = self._unfitted().max_bins
        kept = {}
        for name, column in table.frame().select_dtypes("category").items():
            if column.nunique() > most:
                kept[name] = column.value_counts(sort=False).nlargest(most).index.tolist()
        return FrameStyle(kept_levels=kept)


class BoostingClassifier(Boosting, BoosterClassifier):
    """scikit-learn's HistGradientBoostingClassifier, with native categories and missing cells."""

    path = "sklearn.ensemble.HistGradientBoostingClassifier"


class BoostingRegressor(Boosting, BoosterRegressor):
    """scikit-learn's HistGradientBoostingRegressor, with native categories and missing cells."""

    path = "sklearn.ensemble.HistGradientBoostingRegressor"
