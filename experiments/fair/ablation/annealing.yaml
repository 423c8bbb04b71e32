# What each item of the thesis's future work adds, on annealing
name: ablation_annealing
dataset:
  path: ../../../datasets/annealing.csv
  target: class
  ignore: [m, marvi, corr, jurofm, s, p]  # no values
  features:
    family: nominal
    product-type: nominal
    steel: nominal
    carbon: numeric
    hardness: numeric
    temper_rolling: nominal
    condition: nominal
    formability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
    strength: numeric
    non-ageing: nominal
    surface-finish: nominal
    surface-quality: nominal
    enamelability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
    bc: nominal
    bf: nominal
    bt: nominal
    bw/me: nominal
    bl: nominal
    chrom: nominal
    phos: nominal
    cbond: nominal
    exptl: nominal
    ferro: nominal
    bl/brght/vrn/cln: nominal
    lustre: nominal
    shape: nominal
    thick: numeric
    width: numeric
    len: numeric
    oil: nominal
    bore: {type: ordinal, levels: ['0000', '0500', '0600', '0760']}
    packing: nominal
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
