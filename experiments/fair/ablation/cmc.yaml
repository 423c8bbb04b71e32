# What each item of the thesis's future work adds, on cmc
name: ablation_cmc
dataset:
  path: ../../../datasets/cmc.csv
  target: method
  features:
    wife_age: numeric
    wife_education: nominal
    husband_education: nominal
    children: numeric
    wife_religion: binary
    wife_working: binary
    husband_occupation: nominal
    living_standard: nominal
    media_exposure: binary
cv: {folds: 8, repeats: 1, seed: 0}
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
