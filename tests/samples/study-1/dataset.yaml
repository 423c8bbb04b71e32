version: 1
path: ../table.csv
target: y
ignore: [patient]
features:
  age: numeric
  stage: {type: ordinal, levels: [low, med, high]}
  region: nominal
  smoker: binary
  hiv: binary
  hour: {type: circular, period: 24}
  pulse: numeric
  pain: nominal
