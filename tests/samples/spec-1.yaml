# A generated table with every type, and every model.
version: 1
name: results-1
dataset:
  path: table.csv
  target: y
  missing: ["?"]
  ignore: [patient]
  features:
    age: {type: numeric, missing: [0], measure: {family: inverse, a: 2}}
    stage: {type: ordinal, levels: [low, med, high]}
    region: {type: nominal, weight: 2}
    smoker: binary
    hiv: {type: asymmetric_binary, present: positive}
    hour: {type: circular, period: 24}
    pulse: {type: fuzzy, width: 3}
    pain: {type: linguistic, terms: {mild: [1, 2], bad: [2, 2], severe: [3, 1]}}
imputation: [none, closest]
cv: {folds: 3, repeats: 1, seed: 0, selection: best}
metrics: [accuracy, log_loss]
models:
  SNN: {prototypes: [20%, 5], weights: relieff}
  DSNN: {hidden: [[6, 4]], autoencoder: 4, epochs: 20}
  MLP: {hidden: 6, epochs: 20, encode: codes, scale: standard}
  KNN: {neighbors: 3, metric: gower}
  RF: {trees: 3}
  RBF: {}
  Perceptron: {}
  Linear: {}
  SOM: {size: 3, steps: 60}
  SVM: {}
  WSNN: {}
  Tree: {estimator: sklearn.tree.DecisionTreeClassifier, params: {max_depth: 2}}
reported: {none: {SNN: 70}}
