"""What a user of scikit-learn would write for an honest score of a tuned model.

Run it with a CSV file, and a JSON file that holds the draws and the folds. It prints each fold's
accuracy.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RandomizedSearchCV, cross_validate

INNER_FOLDS, CORES = 5, 2


def fold_accuracies(data: Path, design: Path) -> list[float]:
    given = json.loads(design.read_text())
    table = pd.read_csv(data).astype(dict.fromkeys(given["nominal"], "category"))
    y = table.pop("y")
    # With one value for each setting, every mapping stands for exactly one of our draws.
    draws = [{name: [value] for name, value in draw.items()} for draw in given["draws"]]
    search = RandomizedSearchCV(
        HistGradientBoostingClassifier(random_state=0),
        draws,
        n_iter=len(draws),
        cv=INNER_FOLDS,
        random_state=0,
    )
    scores = cross_validate(search, table, y, cv=given["folds"], n_jobs=CORES)["test_score"]
    return (100 * scores).tolist()


if __name__ == "__main__":
    print(json.dumps(fold_accuracies(*map(Path, sys.argv[1:]))))
