# Whether a region of the sun flared
path: solar_flares.csv
target: flared
features:
  zurich_class: nominal
  spot_size: nominal
  spot_distribution: nominal
  activity: binary
  evolution: {type: ordinal, levels: [1, 2, 3]}
  previous_activity: {type: ordinal, levels: [1, 2, 3]}
  historically_complex: binary
  became_complex: binary
  area: {type: ordinal, levels: [1, 2]}
  largest_spot_area: {type: ordinal, levels: [1, 2]}
