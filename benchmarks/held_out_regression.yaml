# The weighted SNN against tuned and default rivals, on numeric targets that had no part in its design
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
  Ensemble: {members: [WSNN, Tuned LightGBM]}
  Tuned LightGBM: {model: lightgbm, search: 20}
  CatBoost: {}
  LightGBM: {}
  RF: {trees: 500, encode: ranks}
  Ridge: {model: linear}
