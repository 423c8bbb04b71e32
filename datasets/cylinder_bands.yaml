# Banding in rotogravure printing (fetched from OpenML)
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
