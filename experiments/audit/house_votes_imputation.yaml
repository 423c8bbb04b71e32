# Imputation that sees the label, on house_votes
name: audit_house_votes_imputation
dataset:
  path: ../../datasets/house_votes.csv
  target: party
  features:
    handicapped-infants: binary
    water-project-cost-sharing: binary
    adoption-of-the-budget-resolution: binary
    physician-fee-freeze: binary
    el-salvador-aid: binary
    religious-groups-in-schools: binary
    anti-satellite-test-ban: binary
    aid-to-nicaraguan-contras: binary
    mx-missile: binary
    immigration: binary
    synfuels-corporation-cutback: binary
    education-spending: binary
    superfund-right-to-sue: binary
    crime: binary
    duty-free-exports: binary
    export-administration-act-south-africa: binary
imputation: [leaky_class_donor, leaky_class_mean]
cv: {folds: 8, repeats: 2, seed: 0}
allow_leakage: true
models:  # at the thesis's best parameters for closest imputation
  SNN: {prototypes: 10%}
  DSNN: {prototypes: 10%, hidden: 800}
  MLP: {hidden: 1200, scale: none}
  KNN: {neighbors: 40, scale: none, encode: codes}
  RF: {trees: 60, scale: none, encode: codes}
