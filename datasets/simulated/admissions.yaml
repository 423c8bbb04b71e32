# Simulated hospital admissions, for the guides: whether the patient died
path: admissions.csv
target: {column: died, positive: yes}
ignore: [patient, hospital]
features:
  sex: binary
  age: numeric
  temperature: numeric
  lactate: {type: numeric, missing: [-999]}
  alertness: {type: ordinal, levels: [alert, drowsy, unresponsive]}
  diabetes: binary
