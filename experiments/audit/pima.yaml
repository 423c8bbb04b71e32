# Scaling, and the MLP's optimiser, on pima
name: audit_pima
dataset: ../../datasets/pima.yaml
imputation: [mean, closest]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  MLP scaled: {model: mlp, hidden: [400, 800, 1200]}
  KNN scaled: {model: knn, neighbors: [76, 153, 230]}
  MLP by SGD at 0.01: {model: mlp, hidden: 800, scale: none, optimizer: sgd, learning_rate: 0.01, dropout: 0.5}
  MLP by SGD at 0.1: {model: mlp, hidden: 800, scale: none, optimizer: sgd, learning_rate: 0.1, dropout: 0.5}
  MLP by SGD at 1: {model: mlp, hidden: 800, scale: none, optimizer: sgd, learning_rate: 1, dropout: 0.5}
