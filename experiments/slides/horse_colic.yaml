# The slides' seven Kohonen maps and four SVM kernels on horse_colic
name: slides_horse_colic
dataset:
  path: ../../datasets/horse_colic.csv
  target: surgical_lesion
  # The slides do not name their five linguistic features. These bells cross at half height.
  features:
    surgery: binary
    age: binary
    rectal_temperature: numeric
    pulse: numeric
    respiratory_rate: numeric
    extremity_temperature: {type: linguistic, terms: {cold: [1, 2], cool: [2, 2], normal: [3, 2], warm: [4, 2]}}
    peripheral_pulse: {type: linguistic, terms: {absent: [1, 2], reduced: [2, 2], normal: [3, 2], increased: [4, 2]}}
    mucous_membranes: nominal
    capillary_refill: binary
    pain: {type: linguistic, terms: {no pain: [1, 2], depressed: [2, 2], mild: [3, 2], severe: [4, 2], cont. severe: [5, 2]}}
    peristalsis: {type: linguistic, terms: {absent: [1, 2], hypomotile: [2, 2], normal: [3, 2], hypermotile: [4, 2]}}
    abdominal_distension: {type: linguistic, terms: {none: [1, 2], slight: [2, 2], moderate: [3, 2], severe: [4, 2]}}
    nasogastric_tube: {type: ordinal, levels: [none, slight, significant]}
    nasogastric_reflux: {type: ordinal, levels: [none, "< 1l", "> 1l"]}
    reflux_ph: numeric
    feces: {type: ordinal, levels: [absent, decreased, normal, increased]}
    abdomen: nominal
    packed_cell_volume: numeric
    total_protein: numeric
    abdominocentesis_appearance: {type: ordinal, levels: [clear, cloudy, serosanguinous]}
    abdominocentesis_protein: numeric
cv: {folds: 8, repeats: 2, seed: 0}
metrics: [accuracy, balanced_accuracy]
models:
  1 One-hot: {model: som, encode: onehot, missing: flag}
  2 Codes: {model: som, encode: codes, missing: flag}
  3 Gaps skipped: {model: som, encode: codes}
  4 Typed: {model: som, measure: slides, nominal_update: round, linguistic: ranks}
  5 Chance: {model: som, measure: slides, nominal_update: chance, linguistic: ranks}
  6 Memory: {model: som, measure: slides, nominal_update: memory, linguistic: ranks}
  7 Linguistic: {model: som, measure: slides, nominal_update: chance, linguistic: bells}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
