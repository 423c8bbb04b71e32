# Scaling, and the DSNN's inputs and stopping epoch, on cmc
name: audit_cmc
dataset: ../../datasets/cmc.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
allow_leakage: true
models:
  MLP scaled: {model: mlp, hidden: [400, 800, 1200]}
  KNN scaled: {model: knn, neighbors: [147, 294, 441]}
  RF one-hot: {model: rf, trees: [30, 60, 100]}
  DSNN without components: {model: dsnn, prototypes: 20%, components: null}
  DSNN at a fixed epoch: {model: dsnn, prototypes: 20%, validation: 0, epochs: 20}
  DSNN at the best test epoch: {model: leaky_dsnn, prototypes: 20%}
