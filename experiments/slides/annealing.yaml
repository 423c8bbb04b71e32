# The slides' seven Kohonen maps and four SVM kernels on annealing
name: slides_annealing
dataset:
  path: ../../datasets/annealing.csv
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
