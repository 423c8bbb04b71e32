# Car evaluation (thesis, section 5.2.2)
dataset: ../datasets/car.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%]}
  DSNN: {prototypes: [10%, 20%, 30%], hidden: 800}
  # Unscaled inputs, which are consistent with the published figures: see docs/evidence/reproduction.md.
  MLP: {hidden: [400, 800, 1200], scale: none}
  KNN: {neighbors: [172, 345, 518], scale: none, encode: codes}  # 10, 20 and 30% of all rows
  RF: {trees: [30, 60, 100], scale: none, encode: codes}
reported:
  none: {SNN: 89.98, DSNN: 99.13, MLP: 99.81, KNN: 79.10, RF: 98.20}
