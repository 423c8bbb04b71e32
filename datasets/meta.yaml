# Statlog's meta-data: a learner's error, cut in three (fetched from OpenML)
openml: meta
target: {column: class, bins: 3}
features:
  DS_Name: nominal
  T: numeric
  N: numeric
  p: numeric
  k: numeric
  Bin: numeric
  Cost: numeric
  SDratio: numeric
  correl: numeric
  cancor1: numeric
  cancor2: numeric
  fract1: numeric
  fract2: numeric
  skewness: numeric
  kurtosis: numeric
  Hc: numeric
  Hx: numeric
  MCx: numeric
  EnAtr: numeric
  NSRatio: numeric
  Alg_Name: nominal
