# Hotel prices, scored on a month that is later than every training row
dataset: {extends: ../../build/tables/hotel.yaml, test: ../../build/tables/hotel_later.csv}
cv: {folds: 2, repeats: 1, seed: 0}
metrics: [rmse]
models:
  WSNN: {}
  skrub:
    steps: [skrub.TableVectorizer, catboost.CatBoostRegressor]
