# The slides' seven Kohonen maps and four SVM kernels on cylinder_bands
name: slides_cylinder_bands
dataset:
  openml: 6332
  target: band_type
  ignore: [timestamp, cylinder_number, customer, job_number]  # they identify the job
  features:
    grain_screened: nominal
    ink_color: nominal
    proof_on_ctd_ink: nominal
    blade_mfg: nominal
    cylinder_division: nominal
    paper_type: nominal
    ink_type: nominal
    direct_steam: nominal
    solvent_type: nominal
    type_on_cylinder: nominal
    press_type: nominal
    press: nominal
    unit_number: nominal
    cylinder_size: nominal
    paper_mill_location: nominal
    plating_tank: nominal
    proof_cut: numeric
    viscosity: numeric
    caliper: {type: numeric, missing: [band]}
    ink_temperature: numeric
    humifity: numeric
    roughness: numeric
    blade_pressure: numeric
    varnish_pct: numeric
    press_speed: numeric
    ink_pct: numeric
    solvent_pct: numeric
    ESA_Voltage: numeric
    ESA_Amperage: numeric
    wax: numeric
    hardener: numeric
    roller_durometer: numeric
    current_density: numeric
    anode_space_ratio: numeric
    chrome_content: numeric
cv: {folds: 8, repeats: 2, seed: 0}
metrics: [accuracy, balanced_accuracy]
models:
  1 One-hot: {model: som, encode: onehot, missing: flag}
  2 Codes: {model: som, encode: codes, missing: flag}
  3 Gaps skipped: {model: som, encode: codes}
  4 Typed: {model: som, measure: slides, nominal_update: round, linguistic: ranks}
  5 Chance: {model: som, measure: slides, nominal_update: chance, linguistic: ranks}
  6 Memory: {model: som, measure: slides, nominal_update: memory, linguistic: ranks}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
