# Congressional votes (thesis, section 5.2.4)
dataset: ../datasets/house_votes.yaml
imputation: [mean, closest]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%]}
  DSNN: {prototypes: [10%, 20%, 30%], hidden: 800}
  # Unscaled inputs, which are consistent with the published figures: see docs/evidence/reproduction.md.
  MLP: {hidden: [400, 800, 1200], scale: none}
  KNN: {neighbors: [40, 43, 87, 130], scale: none, encode: codes}  # 40, then 10, 20 and 30% of all rows
  RF: {trees: [30, 60, 100], scale: none, encode: codes}
reported:
  mean: {SNN: 95.41, DSNN: 95.86, MLP: 96.56, KNN: 90.57, RF: 96.31}
  closest: {SNN: 95.86, DSNN: 96.78, MLP: 97.71, KNN: 92.64, RF: 97.01}
