# Ways to choose prototypes, and the RBF network and the pocket perceptron beside the SNN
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
  SNN k-means: {model: snn, prototypes: 10%}
  SNN PAM: {model: snn, prototypes: 10%, prototype_method: pam}
  SNN leader: {model: snn, prototypes: 10%, prototype_method: leader}
  SNN random: {model: snn, prototypes: 10%, prototype_method: random}
  RBF: {prototypes: 10%}
  Pocket perceptron: {model: perceptron, pocket: true, epochs: 200}
