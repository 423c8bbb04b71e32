# The weighted SNN against tuned and default rivals, on tables that had no part in its design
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
metrics: [log_loss, accuracy]
models:
  WSNN: {}
  Ensemble: {members: [WSNN, Tuned LightGBM]}
  Tuned LightGBM: {model: lightgbm, search: 20}
  CatBoost: {}
  LightGBM: {}
  RF: {trees: 500, encode: ranks}
