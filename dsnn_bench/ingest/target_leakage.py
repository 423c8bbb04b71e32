"""Target leakage: notice a column that predicts the target by itself."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from dsnn_bench.core.arrays import Floats, Ints

_SUSPICIOUS_SHARE = 0.95


def leaks_target(values: Floats | pd.Categorical, y: Ints) -> bool:
    """Whether a rule on this column alone removes nearly all of the majority class's errors."""
    if isinstance(values, pd.Categorical):
        if len(values.categories) > len(y) / 3:
            return False
        hits = pd.crosstab(values.codes, y).max(axis=1).sum()
    else:
        ranks = pd.Series(values).rank(method="dense").to_frame()
        tree = DecisionTreeClassifier(max_leaf_nodes=max(2, y.max() + 1), random_state=0)
        hits = (tree.fit(ranks, y).predict(ranks) == y).sum()
    by_default = np.bincount(y).max()
    return bool(hits - by_default >= _SUSPICIOUS_SHARE * (len(y) - by_default))
