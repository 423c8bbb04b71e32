# The weighted SNN against four rivals at their defaults, on numeric targets that had no part in its design
datasets:
  - ../build/tables/babies.yaml
  - ../build/tables/bdims.yaml
  - ../build/tables/CASchools.yaml
  - ../build/tables/CPS1988.yaml
  - ../build/tables/cpus.yaml
  - ../build/tables/HousePrices.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [rmse, mae, r2]
models:
  WSNN: {}
  CatBoost:
    estimator: catboost.CatBoostRegressor
    encode: native
    params: {thread_count: 1, verbose: false, allow_writing_files: false}
  LightGBM:
    estimator: lightgbm.LGBMRegressor
    encode: native
    params: {n_jobs: 1, verbose: -1}
  RF: {trees: 500, encode: ranks}
  Ridge: {model: linear}
