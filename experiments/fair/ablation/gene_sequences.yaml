# What each item of the thesis's future work adds, on gene_sequences
name: ablation_gene_sequences
dataset:
  path: ../../../datasets/gene_sequences.csv
  target: Class
  # Every feature is a letter, and is inferred as nominal.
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
