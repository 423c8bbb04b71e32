# Each of our additions to the thesis's SNN and DSNN, alone and then all together
datasets:
  - {extends: ../datasets/pima.yaml, imputation: mean}
  - ../datasets/car.yaml
  - ../datasets/cmc.yaml
  - {extends: ../datasets/house_votes.yaml, imputation: mean}
  - ../datasets/australian.yaml
cv: {folds: 8, repeats: 1, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: 20%, ridge: 0}
  SNN + ridge: {model: snn, prototypes: 20%}
  DSNN: &written  # as in as_written.yaml
    model: dsnn
    prototypes: 20%
    components: null
    unit: uncentred_logistic
    initial_sd: 0.1
    optimizer: sgd
    learning_rate: 1
    batch_size: 32
    dropout: 0.5
    inverted_dropout: false
    epochs: 500
    patience: 50
  DSNN + components: {<<: *written, components: 96}
  DSNN + Adam: {<<: *written, optimizer: adam, learning_rate: 0.005, batch_size: 128}
  DSNN + centred units, wide start: {<<: *written, unit: logistic, initial_sd: null}
  DSNN + less dropout: {<<: *written, dropout: 0.25}
  DSNN + all: {model: dsnn, prototypes: 20%}
