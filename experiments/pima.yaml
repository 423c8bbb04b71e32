# Pima diabetes (thesis, section 5.2.1)
dataset:  # written out as an example; `dataset: ../datasets/pima.yaml` says the same
  path: ../datasets/pima.csv
  target: diabetes
  features:
    pregnancies: numeric
    glucose: {type: numeric, missing: [0]}
    blood_pressure: {type: numeric, missing: [0]}
    skin_thickness: {type: numeric, missing: [0]}
    insulin: {type: numeric, missing: [0]}
    bmi: {type: numeric, missing: [0]}
    pedigree: numeric
    age: numeric
imputation: [mean, closest]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%]}
  DSNN: {prototypes: [10%, 20%, 30%], hidden: 800}
  # Unscaled inputs, which are consistent with the published figures: see docs/evidence/reproduction.md.
  MLP: {hidden: [400, 800, 1200], scale: none}
  KNN: {neighbors: [76, 153, 230], scale: none, encode: codes}  # 10, 20 and 30% of all rows
  RF: {trees: [30, 60, 100], scale: none, encode: codes}
reported:
  mean: {SNN: 76.43, DSNN: 77.21, MLP: 63.15, KNN: 75.52, RF: 76.30}
  closest: {SNN: 86.97, DSNN: 86.32, MLP: 82.29, KNN: 86.45, RF: 89.32}
