# Contraceptive method choice in a 1987 Indonesian survey
path: cmc.csv
target: method
features:
  wife_age: numeric
  wife_education: nominal
  husband_education: nominal
  children: numeric
  wife_religion: binary
  wife_working: binary
  husband_occupation: nominal
  living_standard: nominal
  media_exposure: binary
