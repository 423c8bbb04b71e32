# Held-out tables with a date, beside skrub with CatBoost
datasets:
  - ../../build/tables/MplsStops.yaml
  - ../../build/tables/nycflights.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [log_loss, accuracy]
models:
  WSNN: {}
  skrub:
    steps: [skrub.TableVectorizer, catboost.CatBoostClassifier]
  skrub with calendar:
    steps:
      - estimator: skrub.TableVectorizer
        params:
          datetime:
            estimator: skrub.DatetimeEncoder
            params: {add_weekday: true, add_day_of_year: true}
      - catboost.CatBoostClassifier
  CatBoost: {}
