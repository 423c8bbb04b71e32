# The tutorial: a rare outcome and a later cohort, on simulated patients.
dataset:
  path: ../datasets/simulated/admissions.csv
  test: ../datasets/simulated/admissions_later.csv
  target: {column: died, positive: yes}
  ignore: [patient, hospital]
  features:
    sex: binary
    age: numeric
    temperature: numeric
    lactate: {type: numeric, missing: [-999]}
    alertness: {type: ordinal, levels: [alert, drowsy, unresponsive]}
    diabetes: binary
cv: {folds: 5, repeats: 1}
metrics: [roc_auc, sensitivity, specificity, net_benefit, calibration_slope, observed_expected]
threshold: 0.05
subgroups: [sex, hospital]
models:
  WSNN: {}
  Logistic: {model: linear, C: .inf}
  Splines: {model: linear, C: .inf, splines: 3}
  KNN: {neighbors: [25, 100]}
