# 1984 US congressional votes: the party
path: house_votes.csv
target: party
features:
  handicapped-infants: binary
  water-project-cost-sharing: binary
  adoption-of-the-budget-resolution: binary
  physician-fee-freeze: binary
  el-salvador-aid: binary
  religious-groups-in-schools: binary
  anti-satellite-test-ban: binary
  aid-to-nicaraguan-contras: binary
  mx-missile: binary
  immigration: binary
  synfuels-corporation-cutback: binary
  education-spending: binary
  superfund-right-to-sue: binary
  crime: binary
  duty-free-exports: binary
  export-administration-act-south-africa: binary
