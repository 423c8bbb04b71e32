# Imputation that sees the target, on house_votes
name: audit_house_votes_imputation
dataset: ../../datasets/house_votes.yaml
imputation: [leaky_class_donor, leaky_class_mean]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
allow_leakage: true
models:  # at the thesis's best parameters for closest imputation
  SNN: {prototypes: 10%}
  DSNN: {prototypes: 10%, hidden: 800}
  MLP: {hidden: 1200, scale: none}
  KNN: {neighbors: 40, scale: none, encode: codes}
  RF: {trees: 60, scale: none, encode: codes}
