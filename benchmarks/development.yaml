# The tables on which to try a change to the weighted SNN, beside the bundled ones
datasets:
  - ../build/tables/bands.yaml
  - ../build/tables/Chile.yaml
  - ../build/tables/Fishing.yaml
  - ../build/tables/HMDA.yaml
  - ../build/tables/leaf_id_flavia.yaml
  - ../build/tables/letter.yaml
  - ../build/tables/marketing.yaml
  - ../build/tables/OJ.yaml
  - ../build/tables/ring.yaml
  - ../build/tables/segment.yaml
  - ../build/tables/spambase.yaml
  - ../build/tables/stackoverflow.yaml
  - ../build/tables/taxi.yaml
  - ../build/tables/texture.yaml
  - ../build/tables/wa_churn.yaml
  - {extends: ../build/tables/guImmun.yaml, cv: {group: comm}}
  - {extends: ../build/tables/pbcseq.yaml, cv: {group: id}}
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [accuracy, log_loss]
models:
  WSNN: {}
  CatBoost:
    estimator: catboost.CatBoostClassifier
    encode: native
    params: {thread_count: 1, verbose: false, allow_writing_files: false}
