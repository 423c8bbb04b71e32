# A servo's rise time, cut at its median
path: servo.csv
target: {column: rise_time, bins: 2}
features:
  motor: nominal
  screw: nominal
  pgain: {type: ordinal, levels: [3, 4, 5, 6]}
  vgain: {type: ordinal, levels: [1, 2, 3, 4, 5]}
