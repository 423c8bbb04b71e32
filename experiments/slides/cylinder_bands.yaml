# The Kohonen maps and SVM kernels of Belanche (2002) on cylinder_bands
name: slides_cylinder_bands
dataset: ../../datasets/cylinder_bands.yaml
cv: {folds: 8, repeats: 2, seed: 0}
metrics: [accuracy, balanced_accuracy]
models:
  1 One-hot: {model: som, encode: onehot, missing: flag}
  2 Codes: {model: som, encode: codes, missing: flag}
  3 Gaps skipped: {model: som, encode: codes}
  4 Typed: {model: som, measure: slides, nominal_update: round, linguistic: ranks}
  5 Chance: {model: som, measure: slides, nominal_update: chance, linguistic: ranks}
  6 Memory: {model: som, measure: slides, nominal_update: memory, linguistic: ranks}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
