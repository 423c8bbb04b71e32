# Held-out tables with text and a numeric target, beside skrub with CatBoost
datasets:
  - ../../build/tables/movielens.yaml
  - ../../build/tables/restaurant_inspections.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [rmse, mae]
models:
  WSNN: {}
  skrub:
    steps: [skrub.TableVectorizer, catboost.CatBoostRegressor]
  CatBoost: {}
