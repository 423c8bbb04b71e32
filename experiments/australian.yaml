# Australian credit (thesis, section 5.2.5)
dataset: ../datasets/australian.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%]}
  DSNN: {prototypes: [10%, 20%, 30%], hidden: 800}
  # Unscaled inputs, which are consistent with the published figures: see docs/evidence/reproduction.md.
  MLP: {hidden: [400, 800, 1200], scale: none}
  KNN: {neighbors: [69, 138, 207], scale: none, encode: codes}  # 10, 20 and 30% of all rows
  RF: {trees: [30, 60, 100], scale: none, encode: codes}
reported:
  none: {SNN: 86.52, DSNN: 88.93, MLP: 69.57, KNN: 68.70, RF: 87.20}
