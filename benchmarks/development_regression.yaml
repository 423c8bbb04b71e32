# The numeric targets on which to try a change to the weighted SNN
datasets:
  - ../build/tables/biomass.yaml
  - ../build/tables/car_prices.yaml
  - ../build/tables/Carseats.yaml
  - ../build/tables/diamonds.yaml
  - ../build/tables/hotel_rates.yaml
  - ../build/tables/ncbirths.yaml
  - ../build/tables/Sacramento.yaml
  - ../build/tables/SaratogaHouses.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [rmse, mae, r2]
models:
  WSNN: {}
  CatBoost:
    estimator: catboost.CatBoostRegressor
    encode: native
    params: {thread_count: 1, verbose: false, allow_writing_files: false}
