"""What the classifiers share: classes, their weights, and probabilities or margins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from dsnn_bench.core.arrays import Array, Floats, Ints, class_indicators
from dsnn_bench.core.errors import InputError
from dsnn_bench.models.base import Learner
from dsnn_bench.models.class_weights import ClassWeight, class_weights, reweighted
from dsnn_bench.models.groups import with_lone_classes_parted
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.predictions import classes_at_threshold


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Learner):
    """A subclass gives `_fit` and `_scores`, which see typed tables and a `y` of class indices."""

    class_weight: ClassWeight = None

    # `dsnn-bench fit` sets this if its spec has a threshold. Otherwise the likeliest class wins.
    threshold_ = None

    def _learn_target(self, y: Array) -> Ints:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the training rows hold only one class; at least two are needed")
        if self.class_weight is not None:
            self.class_weights_ = class_weights(self.class_weight, self.classes_, codes)
        return codes

    def _group_codes(self, groups: Any, y: Ints) -> Ints | None:
        codes = super()._group_codes(groups, y)
        return None if codes is None else with_lone_classes_parted(codes, y)

    def _as_columns(self, y: Ints) -> Floats:
        """Of two classes, one column says it all."""
        indicators = class_indicators(y)
        return indicators[:, 1:] if len(self.classes_) == 2 else indicators

    def _strata(self, y: Ints) -> Ints:
        return y

    def _scores(self, table: Table) -> Floats:
        """A column for each class: probabilities if `gives_probabilities`, else margins."""
        raise NotImplementedError

    def _weighted_scores(self, table: Table) -> Floats:
        scores = self._scores(table)
        if self.class_weight is not None and not self._trains_with_weights():
            return reweighted(scores, self.class_weights_)
        return scores

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        scores = self._weighted_scores(table)
        return scores.round(12).argmax(axis=1), scores

    def _trains_with_weights(self) -> bool:
        """If not, `class_weight` is applied to the probabilities."""
        return False

    def _weights_by_index(self) -> dict[int, float] | None:
        """`class_weight` for a scikit-learn model that is given class indices."""
        return None if self.class_weight is None else dict(enumerate(self.class_weights_.tolist()))

    def gives_probabilities(self) -> bool:
        return True

    def predict_with_scores(self, X: Any) -> tuple[Array, Floats | None]:
        """Classes and scores from one pass."""
        codes, scores = zip(*map(self._decide, self._blocks(X)), strict=True)
        stacked = None if scores[0] is None else np.vstack(scores)
        return self._classes_of(np.concatenate(codes), stacked), stacked

    def set_threshold(self, threshold: float, positive: int) -> None:
        """Of two classes, name the one of index `positive` from this probability upwards."""
        self.threshold_, self.positive_ = threshold, positive

    def _classes_of(self, likeliest: Ints, scores: Any) -> Array:
        if self.threshold_ is None:
            return self.classes_[likeliest]
        probabilities = scores[:, self.positive_]
        return self.classes_[classes_at_threshold(probabilities, self.positive_, self.threshold_)]

    def predict(self, X: Any) -> Array:
        return self.predict_with_scores(X)[0]

    @available_if(lambda self: self.gives_probabilities())
    def predict_proba(self, X: Any) -> Floats | None:
        return self.predict_with_scores(X)[1]

    @available_if(lambda self: not self.gives_probabilities())
    def decision_function(self, X: Any) -> Floats | None:
        margins = self.predict_with_scores(X)[1]
        return margins[:, 1] if margins is not None and margins.shape[1] == 2 else margins


def margins_by_class(margins: Floats) -> Floats:
    """scikit-learn gives one margin for two classes; we keep a column for each."""
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
