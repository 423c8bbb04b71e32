# What each item of the thesis's future work adds, on horse_colic
name: ablation_horse_colic
dataset:
  path: ../../../datasets/horse_colic.csv
  target: surgical_lesion
  features:
    surgery: binary
    age: binary
    rectal_temperature: numeric
    pulse: numeric
    respiratory_rate: numeric
    extremity_temperature: {type: ordinal, levels: [cold, cool, normal, warm]}
    peripheral_pulse: {type: ordinal, levels: [absent, reduced, normal, increased]}
    mucous_membranes: nominal
    capillary_refill: binary
    pain: {type: ordinal, levels: [no pain, depressed, mild, severe, cont. severe]}
    peristalsis: {type: ordinal, levels: [absent, hypomotile, normal, hypermotile]}
    abdominal_distension: {type: ordinal, levels: [none, slight, moderate, severe]}
    nasogastric_tube: {type: ordinal, levels: [none, slight, significant]}
    nasogastric_reflux: {type: ordinal, levels: [none, "< 1l", "> 1l"]}
    reflux_ph: numeric
    feces: {type: ordinal, levels: [absent, decreased, normal, increased]}
    abdomen: nominal
    packed_cell_volume: numeric
    total_protein: numeric
    abdominocentesis_appearance: {type: ordinal, levels: [clear, cloudy, serosanguinous]}
    abdominocentesis_protein: numeric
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
