# A held-out table with text, beside skrub with CatBoost
datasets:
  - ../../build/tables/trump_tweets.yaml
cv: {folds: 3, repeats: 1, seed: 0}
metrics: [log_loss, accuracy]
models:
  WSNN: {}
  skrub:
    steps: [skrub.TableVectorizer, catboost.CatBoostClassifier]
  CatBoost: {}
