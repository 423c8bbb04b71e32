# Horse colic: whether the lesion was surgical
path: horse_colic.csv
target: surgical_lesion
features:
  surgery: binary
  age: binary
  rectal_temperature: numeric
  pulse: numeric
  respiratory_rate: numeric
  extremity_temperature: {type: ordinal, levels: [cold, cool, normal, warm]}
  peripheral_pulse: {type: ordinal, levels: [absent, reduced, normal, increased]}
  mucous_membranes: nominal
  capillary_refill: binary
  pain: {type: ordinal, levels: [no pain, depressed, mild, severe, cont. severe]}
  peristalsis: {type: ordinal, levels: [absent, hypomotile, normal, hypermotile]}
  abdominal_distension: {type: ordinal, levels: [none, slight, moderate, severe]}
  nasogastric_tube: {type: ordinal, levels: [none, slight, significant]}
  nasogastric_reflux: {type: ordinal, levels: [none, "< 1l", "> 1l"]}
  reflux_ph: numeric
  feces: {type: ordinal, levels: [absent, decreased, normal, increased]}
  abdomen: nominal
  packed_cell_volume: numeric
  total_protein: numeric
  abdominocentesis_appearance: {type: ordinal, levels: [clear, cloudy, serosanguinous]}
  abdominocentesis_protein: numeric
