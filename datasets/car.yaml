# Car evaluation: how acceptable a car is
path: car.csv
target: acceptability
features:
  buying: {type: ordinal, levels: [low, med, high, vhigh]}
  maint: {type: ordinal, levels: [low, med, high, vhigh]}
  doors: {type: ordinal, levels: [2, 3, 4, 5more]}
  persons: {type: ordinal, levels: [2, 4, more]}
  lug_boot: {type: ordinal, levels: [small, med, big]}
  safety: {type: ordinal, levels: [low, med, high]}
