# Statlog Australian credit: whether an application was approved
path: australian.csv
target: decision
features:
  A1: binary
  A2: numeric
  A3: numeric
  A4: nominal
  A5: nominal
  A6: nominal
  A7: numeric
  A8: binary
  A9: binary
  A10: numeric
  A11: binary
  A12: nominal
  A13: numeric
  A14: numeric
