"""scikit-learn's histogram gradient boosting."""

from dataclasses import dataclass

from dsnn_bench.models.boosters.booster import Booster, BoosterClassifier
from dsnn_bench.models.foreign.frames import FrameStyle
from dsnn_bench.models.wrapper import WrappedRegressor
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class Boosting(Booster):
    effort = 1.0

    def _frame_style(self, table: Table) -> FrameStyle:
        """It refuses a column with more levels than bins, so such a column keeps its commonest."""
        most, kept = self._unfitted().max_bins, {}
        for name, column in table.frame().select_dtypes("category").items():
            if column.nunique() > most:
                kept[name] = column.value_counts(sort=False).nlargest(most).index.tolist()
        return FrameStyle(kept_levels=kept)


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingClassifier(Boosting, BoosterClassifier):
    """scikit-learn's HistGradientBoostingClassifier, with native categories and missing cells."""

    path = "sklearn.ensemble.HistGradientBoostingClassifier"


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingRegressor(Boosting, WrappedRegressor):
    """scikit-learn's HistGradientBoostingRegressor, with native categories and missing cells."""

    path = "sklearn.ensemble.HistGradientBoostingRegressor"
