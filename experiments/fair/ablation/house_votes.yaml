# What each item of the thesis's future work adds, on house_votes
name: ablation_house_votes
dataset:
  path: ../../../datasets/house_votes.csv
  target: party
  features:
    handicapped-infants: binary
    water-project-cost-sharing: binary
    adoption-of-the-budget-resolution: binary
    physician-fee-freeze: binary
    el-salvador-aid: binary
    religious-groups-in-schools: binary
    anti-satellite-test-ban: binary
    aid-to-nicaraguan-contras: binary
    mx-missile: binary
    immigration: binary
    synfuels-corporation-cutback: binary
    education-spending: binary
    superfund-right-to-sue: binary
    crime: binary
    duty-free-exports: binary
    export-administration-act-south-africa: binary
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
