# Steel annealing: the class of a coil
path: annealing.csv
target: class
ignore: [m, marvi, corr, jurofm, s, p]  # no values
features:
  family: nominal
  product-type: nominal
  steel: nominal
  carbon: numeric
  hardness: numeric
  temper_rolling: nominal
  condition: nominal
  formability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
  strength: numeric
  non-ageing: nominal
  surface-finish: nominal
  surface-quality: nominal
  enamelability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
  bc: nominal
  bf: nominal
  bt: nominal
  bw/me: nominal
  bl: nominal
  chrom: nominal
  phos: nominal
  cbond: nominal
  exptl: nominal
  ferro: nominal
  bl/brght/vrn/cln: nominal
  lustre: nominal
  shape: nominal
  thick: numeric
  width: numeric
  len: numeric
  oil: nominal
  bore: {type: ordinal, levels: ['0000', '0500', '0600', '0760']}
  packing: nominal
