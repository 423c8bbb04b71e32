# Encoding, the SNN's measure and solver, and the DSNN's inputs, on car
name: audit_car
dataset: ../../datasets/car.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  KNN scaled: {model: knn, neighbors: [172, 345, 518]}
  RF one-hot: {model: rf, trees: [30, 60, 100]}
  SNN squared: {model: snn, prototypes: 30%, measure: {family: power, d: 2}}
  SNN by gradient: {model: snn, prototypes: 30%, solver: gradient}
  SNN squared by gradient: {model: snn, prototypes: 30%, solver: gradient, measure: {family: power, d: 2}}
  DSNN without components: {model: dsnn, prototypes: 30%, components: null}
