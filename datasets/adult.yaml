# Adult census income: whether it is over $50,000
path: adult.csv.gz
target: income
reviewed: [fnlwgt]  # a sampling weight, which similar people share, and not an identifier
features:
  age: numeric
  workclass: nominal
  fnlwgt: numeric
  education: nominal
  education-num: numeric
  marital-status: nominal
  occupation: nominal
  relationship: nominal
  race: nominal
  sex: binary
  capital-gain: numeric
  capital-loss: numeric
  hours-per-week: numeric
  native-country: nominal
