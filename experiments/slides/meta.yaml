# The Kohonen maps and SVM kernels of Belanche (2002) on meta
name: slides_meta
dataset:
  extends: ../../datasets/meta.yaml
  features:  # 14 real, 2 nominal, 5 ordinal: the five counts
    T: {type: ordinal, levels: [270, 570, 690, 768, 846, 900, 1000, 1186, 1250, 1499, 2000, 2310, 2580, 2670, 5000, 7480, 9000, 14500, 16000, 20000]}
    N: {type: ordinal, levels: [270, 570, 690, 768, 846, 900, 1000, 2310, 2500, 3000, 3186, 4999, 6435, 7078, 8900, 18000, 18700, 20000, 40000, 58000]}
    p: {type: ordinal, levels: [6, 7, 8, 9, 11, 13, 14, 16, 18, 20, 24, 28, 36, 40, 45, 56, 57, 180]}
    k: {type: ordinal, levels: [2, 3, 4, 6, 7, 10, 24, 26, 91]}
    Bin: {type: ordinal, levels: [0, 1, 4, 5, 8, 9, 43]}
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
