# Settles what the thesis leaves open in its training, on five datasets that it does not use
datasets:
  - ../datasets/annealing.yaml
  - ../datasets/heart_disease.yaml
  - ../datasets/horse_colic.yaml
  - ../datasets/servo.yaml
  - ../datasets/solar_flares.yaml
cv: {folds: 4, repeats: 1, seed: 0, group_duplicates: false}
metrics: [log_loss]
models:
  DSNN:
    <<: &descent
      unit: uncentred_logistic
      optimizer: sgd
      dropout: 0.5
      inverted_dropout: false
      batch_size: 32
      epochs: 500
      patience: 50
      initial_sd: [0.01, 0.1]
    learning_rate: [0.1, 0.3, 1, 3]
    prototypes: 20%
    hidden: 800
    components: null
  MLP: {<<: *descent, learning_rate: [0.01, 0.03, 0.1, 0.3], hidden: 800, scale: none}
