# Scaling, the MLP's optimiser and the DSNN's stopping epoch on australian
name: audit_australian
dataset: ../../datasets/australian.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
allow_leakage: true
models:
  MLP scaled: {model: mlp, hidden: [400, 800, 1200]}
  KNN scaled: {model: knn, neighbors: [69, 138, 207]}
  RF one-hot: {model: rf, trees: [30, 60, 100]}
  MLP by SGD at 0.01: {model: mlp, hidden: 400, scale: none, optimizer: sgd, learning_rate: 0.01, dropout: 0.5}
  MLP by SGD at 0.1: {model: mlp, hidden: 400, scale: none, optimizer: sgd, learning_rate: 0.1, dropout: 0.5}
  MLP by SGD at 1: {model: mlp, hidden: 400, scale: none, optimizer: sgd, learning_rate: 1, dropout: 0.5}
  DSNN at a fixed epoch: {model: dsnn, prototypes: 30%, validation: 0, epochs: 20}
  DSNN at the best test epoch: {model: leaky_dsnn, prototypes: 30%}
