# The weighted SNN against three rivals at their defaults, on tables that had no part in its design
datasets:
  - ../build/tables/Arrests.yaml
  - ../build/tables/banana.yaml
  - ../build/tables/Benefits.yaml
  - ../build/tables/bupa.yaml
  - ../build/tables/Caravan.yaml
  - ../build/tables/Contraception.yaml
  - ../build/tables/fgl.yaml
  - ../build/tables/headInjury.yaml
  - ../build/tables/HealthInsurance.yaml
  - ../build/tables/ionosphere.yaml
  - ../build/tables/lending_club.yaml
  - ../build/tables/optdigits.yaml
  - ../build/tables/penbased.yaml
  - ../build/tables/sonar.yaml
  - ../build/tables/SwissLabor.yaml
  - ../build/tables/wdbc.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [accuracy, log_loss]
models:
  WSNN: {}
  CatBoost:
    estimator: catboost.CatBoostClassifier
    encode: native
    params: {thread_count: 1, verbose: false, allow_writing_files: false}
  LightGBM:
    estimator: lightgbm.LGBMClassifier
    encode: native
    params: {n_jobs: 1, verbose: -1}
  RF: {trees: 500, encode: ranks}
