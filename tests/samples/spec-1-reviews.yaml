# A date and a text, with the other column inferred.
version: 1
dataset:
  path: reviews.csv
  target: {column: price, task: regression}
  features:
    day: {type: date, format: day-first}
    review: text
  infer_rest: true
cv: {folds: 3, repeats: 1}
models:
  WSNN: {}
  Linear: {}
  Ensemble: {members: [WSNN, Linear]}
