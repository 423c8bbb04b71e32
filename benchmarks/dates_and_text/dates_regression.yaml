# A held-out table with a date and a numeric target, beside skrub with CatBoost
datasets:
  - ../../build/tables/bank_calls.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [rmse, mae]
models:
  WSNN: {}
  skrub:
    steps: [skrub.TableVectorizer, catboost.CatBoostRegressor]
  skrub with calendar:
    steps:
      - estimator: skrub.TableVectorizer
        params:
          datetime:
            estimator: skrub.DatetimeEncoder
            params: {add_weekday: true, add_day_of_year: true}
      - catboost.CatBoostRegressor
  CatBoost: {}
