# Imputation that sees the target, on pima
name: audit_pima_imputation
dataset: ../../datasets/pima.yaml
imputation: [leaky_class_donor, leaky_class_mean]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
allow_leakage: true
models:  # at the thesis's best parameters for closest imputation
  SNN: {prototypes: 20%}
  DSNN: {prototypes: 20%, hidden: 800}
  MLP: {hidden: 1200, scale: none}
  KNN: {neighbors: 153, scale: none, encode: codes}
  RF: {trees: 60, scale: none, encode: codes}
