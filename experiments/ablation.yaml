# What each item of the thesis's future work adds
datasets:
  - ../datasets/annealing.yaml
  - ../datasets/australian.yaml
  - ../datasets/car.yaml
  - ../datasets/cmc.yaml
  - ../datasets/gene_sequences.yaml
  - ../datasets/heart_disease.yaml
  - ../datasets/horse_colic.yaml
  - ../datasets/house_votes.yaml
  - ../datasets/pima.yaml
  - ../datasets/servo.yaml
  - ../datasets/solar_flares.yaml
cv: {folds: 8, repeats: 1, seed: 0, group_duplicates: false}
models:
  SNN: {prototypes: 10%}
  SNN + ReliefF: {model: snn, prototypes: 10%, weights: relieff}
  SNN + learned weights: {model: snn, prototypes: 10%, weights: learned}
  SNN + per-class prototypes: {model: snn, prototypes: 10%, prototype_method: per_class}
  SNN + map prototypes: {model: snn, prototypes: 10%, prototype_method: som}
  SNN + autoencoder: {model: snn, prototypes: 10%, autoencoder: 32}
  DSNN: {prototypes: 10%, hidden: 200}
  DSNN + ReliefF: {model: dsnn, prototypes: 10%, hidden: 200, weights: relieff}
  DSNN + learned weights: {model: dsnn, prototypes: 10%, hidden: 200, weights: learned}
  DSNN + per-class prototypes: {model: dsnn, prototypes: 10%, hidden: 200, prototype_method: per_class}
  DSNN + map prototypes: {model: dsnn, prototypes: 10%, hidden: 200, prototype_method: som}
  DSNN + autoencoder: {model: dsnn, prototypes: 10%, hidden: 200, autoencoder: 32}
