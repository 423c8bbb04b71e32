# Thirty draws of histogram boosting, for the race against scikit-learn's nested search
dataset: ../datasets/cmc.yaml
cv: {folds: 8, repeats: 1, seed: 0}
models:
  Boosting:
    search: 30
    # Without early stopping, both sides train exactly the same model.
    params: {early_stopping: false}
