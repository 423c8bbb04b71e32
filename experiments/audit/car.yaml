# Encoding, the SNN's measure and solver, and the DSNN's inputs, on car
name: audit_car
dataset:
  path: ../../datasets/car.csv
  target: acceptability
  features:
    buying: {type: ordinal, levels: [low, med, high, vhigh]}
    maint: {type: ordinal, levels: [low, med, high, vhigh]}
    doors: {type: ordinal, levels: [2, 3, 4, 5more]}
    persons: {type: ordinal, levels: [2, 4, more]}
    lug_boot: {type: ordinal, levels: [small, med, big]}
    safety: {type: ordinal, levels: [low, med, high]}
cv: {folds: 8, repeats: 2, seed: 0}
models:
  KNN scaled: {model: knn, neighbors: [172, 345, 518]}
  RF one-hot: {model: rf, trees: [30, 60, 100]}
  SNN squared: {model: snn, prototypes: 30%, measure: {family: power, d: 2}}
  SNN by gradient: {model: snn, prototypes: 30%, solver: gradient}
  SNN squared by gradient: {model: snn, prototypes: 30%, solver: gradient, measure: {family: power, d: 2}}
  DSNN without components: {model: dsnn, prototypes: 30%, components: null}
