# Every rating model on a million generated ratings, shaped like the Netflix Prize data. Needs no download.
name: Netflix-like ratings
seed: 0
datasets:
  - use: netflix_like
    with: {ratings: 1000000}
splits:
  - use: kfold
    with: {folds: 5}
  # One train/test split, like the Prize's probe: each user's nine latest ratings.
  - use: latest
    name: probe
algorithms:
  - baseline
  - funk_svd
  - biased_svd
  - svdpp
  - timesvdpp
  - als
  - fm
  - bayesian_fm
  - knn
  # k is chosen by cross-validation inside the training rows.
  - use: als
    name: als-tuned
    tune: {factors: [4, 8, 16, 32]}
    tuning: {folds: 3}
    only: {splits: [probe]}
  # These two predict no ratings, so only the ranking metrics judge them.
  - ials
  - popular
metrics: [rmse, mae, mae@5, ndcg@10, recall@10, coverage@10]
