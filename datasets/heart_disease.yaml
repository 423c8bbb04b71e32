# Cleveland heart disease: whether a vessel is narrowed
path: heart_disease.csv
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
