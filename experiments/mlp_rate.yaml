# The MLP of as_written.yaml, at the rate that ties with its own in pilot.yaml
datasets:
  - {extends: ../datasets/pima.yaml, imputation: [mean, closest]}
  - ../datasets/car.yaml
  - ../datasets/cmc.yaml
  - {extends: ../datasets/house_votes.yaml, imputation: [mean, closest]}
  - ../datasets/australian.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  MLP:
    unit: uncentred_logistic
    optimizer: sgd
    dropout: 0.5
    inverted_dropout: false
    batch_size: 32
    epochs: 500
    patience: 50
    initial_sd: 0.1
    learning_rate: 0.1
    hidden: [400, 800, 1200]
    scale: none
