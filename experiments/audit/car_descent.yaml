# An SNN trained by plain gradient descent, for too short a time and for longer, on car
name: audit_car_descent
dataset: ../../datasets/car.yaml
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  SNN:
    prototypes: 30%
    solver: gradient
    rotate: false
    optimizer: sgd
    initial_sd: 0.01
    batch_size: 32
    validation: 0  # with this patience, every epoch is run, on all the training rows
    patience: 2000
    learning_rate: [0.01, 0.1]
    epochs: [20, 200, 2000]
