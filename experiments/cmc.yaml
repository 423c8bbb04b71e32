# Contraceptive method choice (thesis, section 5.2.3)
dataset: ../datasets/cmc.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%]}
  DSNN: {prototypes: [10%, 20%, 30%], hidden: 800}
  # Unscaled inputs, which are consistent with the published figures: see docs/evidence/reproduction.md.
  MLP: {hidden: [400, 800, 1200], scale: none}
  KNN: {neighbors: [147, 294, 441], scale: none, encode: codes}  # 10, 20 and 30% of all rows
  RF: {trees: [30, 60, 100], scale: none, encode: codes}
reported:
  none: {SNN: 54.85, DSNN: 58.38, MLP: 54.24, KNN: 53.90, RF: 52.61}
