# Three models on the Cleveland heart disease table, with the columns' importance.
dataset:
  path: ../datasets/heart_disease.csv
  target: {column: narrowing, positive: 1}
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
metrics: [roc_auc, sensitivity, specificity, brier]
importance: true
models:
  WSNN: {}
  Logistic: {model: linear, C: [0.1, 1]}
  KNN: {neighbors: [5, 15]}
