# The Kohonen maps and SVM kernels of Belanche (2002) on solar_flares
name: slides_solar_flares
dataset: ../../datasets/solar_flares.yaml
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
  Shares (ours): {model: som}
  Untrained one-hot: {<<: *classical, steps: 0}
  Untrained typed: {<<: *typed, steps: 0}
  Untrained shares: {model: som, steps: 0}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
