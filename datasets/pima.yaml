# Pima diabetes: the diagnosis
path: pima.csv
target: diabetes
features:
  pregnancies: numeric
  glucose: {type: numeric, missing: [0]}
  blood_pressure: {type: numeric, missing: [0]}
  skin_thickness: {type: numeric, missing: [0]}
  insulin: {type: numeric, missing: [0]}
  bmi: {type: numeric, missing: [0]}
  pedigree: numeric
  age: numeric
