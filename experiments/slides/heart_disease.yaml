# The slides' seven Kohonen maps and four SVM kernels on heart_disease
name: slides_heart_disease
dataset:
  path: ../../datasets/heart_disease.csv
  target: narrowing
  features:
    age: numeric
    sex: binary
    chest_pain: nominal
    rest_bp: numeric
    cholesterol: numeric
    high_blood_sugar: binary
    rest_ecg: nominal
    max_heart_rate: numeric
    exercise_angina: binary
    st_depression: numeric
    st_slope: nominal
    vessels: {type: ordinal, levels: [0, 1, 2, 3]}
    thal: nominal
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
