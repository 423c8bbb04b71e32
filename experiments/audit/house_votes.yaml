# Scaling on house_votes
name: audit_house_votes
dataset: ../../datasets/house_votes.yaml
imputation: [mean, closest]
cv: {folds: 8, repeats: 2, seed: 0, group_duplicates: false}
models:
  KNN scaled: {model: knn, neighbors: [40, 43, 87, 130]}
