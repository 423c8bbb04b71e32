# The Kohonen maps and SVM kernels of Belanche (2002) on horse_colic
name: slides_horse_colic
dataset:
  extends: ../../datasets/horse_colic.yaml
  ignore: [surgery]  # which leaves 7 real, 4 nominal, 4 ordinal and 5 linguistic
  # Belanche (2002) does not name the five linguistic features. These bells cross at half height.
  features:
    extremity_temperature: {type: linguistic, terms: {cold: [1, 2], cool: [2, 2], normal: [3, 2], warm: [4, 2]}}
    peripheral_pulse: {type: linguistic, terms: {absent: [1, 2], reduced: [2, 2], normal: [3, 2], increased: [4, 2]}}
    pain: {type: linguistic, terms: {no pain: [1, 2], depressed: [2, 2], mild: [3, 2], severe: [4, 2], cont. severe: [5, 2]}}
    peristalsis: {type: linguistic, terms: {absent: [1, 2], hypomotile: [2, 2], normal: [3, 2], hypermotile: [4, 2]}}
    abdominal_distension: {type: linguistic, terms: {none: [1, 2], slight: [2, 2], moderate: [3, 2], severe: [4, 2]}}
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
metrics: [accuracy, balanced_accuracy]
models:
  1 One-hot: &classical {model: som, encode: ranks, missing: flag}
  2 Codes: {model: som, encode: codes, missing: flag}
  3 Gaps skipped: {model: som, encode: codes}
  4 Typed: &typed  # rounding moves a weight one level only at a rate over 0.5
    {model: som, measure: slides, linguistic: ranks, nominal_update: round, carry_remainder: false, learning_rate: 1}
  5 Chance: {<<: *typed, nominal_update: chance}
  6 Memory: {<<: *typed, nominal_update: memory}
  7 Linguistic: {<<: *typed, nominal_update: chance, linguistic: bells}
  Shares (ours): {model: som}
  Untrained one-hot: {<<: *classical, steps: 0}
  Untrained typed: {<<: *typed, steps: 0}
  Untrained shares: {model: som, steps: 0}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
