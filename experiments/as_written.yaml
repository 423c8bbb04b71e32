# The thesis's SNN, DSNN and MLP, trained as it prescribes (algorithm 2 and section 4.1)
datasets:
  - extends: ../datasets/pima.yaml
    imputation: [mean, closest]
    reported:
      mean: {SNN: 76.43, DSNN: 77.21, MLP: 63.15}
      closest: {SNN: 86.97, DSNN: 86.32, MLP: 82.29}
  - extends: ../datasets/car.yaml
    reported: {none: {SNN: 89.98, DSNN: 99.13, MLP: 99.81}}
  - extends: ../datasets/cmc.yaml
    reported: {none: {SNN: 54.85, DSNN: 58.38, MLP: 54.24}}
  - extends: ../datasets/house_votes.yaml
    imputation: [mean, closest]
    reported:
      mean: {SNN: 95.41, DSNN: 95.86, MLP: 96.56}
      closest: {SNN: 95.86, DSNN: 96.78, MLP: 97.71}
  - extends: ../datasets/australian.yaml
    reported: {none: {SNN: 86.52, DSNN: 88.93, MLP: 69.57}}
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: [10%, 20%, 30%], ridge: 0}
  DSNN:
    <<: &descent
      unit: uncentred_logistic
      optimizer: sgd
      dropout: 0.5
      inverted_dropout: false
      # The thesis gives none of these, nor a rate. pilot.yaml chose the spread and the rates.
      batch_size: 32
      epochs: 500
      patience: 50
      initial_sd: 0.1
    learning_rate: 1
    prototypes: [10%, 20%, 30%]
    hidden: 800
    components: null
  MLP: {<<: *descent, learning_rate: 0.03, hidden: [400, 800, 1200], scale: none}
