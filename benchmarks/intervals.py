"""How often the weighted SNN's 90% intervals hold the target, in the held-out tables' folds."""

import joblib
import numpy as np
import pandas as pd

from benchmarks.timing import ROOT
from dsnn_bench import WeightedSNNRegressor
from dsnn_bench.core.arrays import Bools
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import experiments_of, load_spec
from dsnn_bench.table.dataset import Dataset

FILE = ROOT / "results/interval_coverage.csv"


def covered(dataset: Dataset, split: Split) -> Bools:
    model = WeightedSNNRegressor(dataset.features, random_state=split.seed)
    model.fit(dataset.frame.iloc[split.train], dataset.y[split.train])
    low, high = model.predict_interval(dataset.frame.iloc[split.test]).T
    return (low <= dataset.y[split.test]) & (dataset.y[split.test] <= high)


if __name__ == "__main__":
    study = load_spec(Request(str(ROOT / "benchmarks/held_out_regression.yaml"), models=["WSNN"]))
    shares = {}
    for experiment in experiments_of(study):
        folds = (joblib.delayed(covered)(experiment.dataset, split) for split in experiment.splits)
        shares[experiment.name] = 100 * np.concatenate(joblib.Parallel(-1)(folds)).mean()
    coverage = pd.Series(shares, name="coverage").rename_axis("table")
    coverage.round(2).to_csv(FILE, lineterminator="\n")
