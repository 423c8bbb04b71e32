# Credit approval: the applicants of australian, as first recorded
path: credit_card.csv
target: decision
same_as: australian  # the same applicants
features:
  A1: binary
  A2: numeric
  A3: numeric
  A4: nominal
  A5: nominal
  A6: nominal
  A7: nominal
  A8: numeric
  A9: binary
  A10: binary
  A11: numeric
  A12: binary
  A13: nominal
  A14: numeric
  A15: numeric
