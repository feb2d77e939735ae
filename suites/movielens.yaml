# Every rating model on MovieLens 100K (GroupLens; Harper and Konstan 2015), on five random folds.
# The data is read from $HARNESS_DATA/ml-100k, or else downloaded.
name: MovieLens 100K
seed: 0
datasets:
  - use: movielens
    name: ml-100k
    with: {size: 100k}
splits:
  - use: kfold
    with: {folds: 5}
algorithms: [baseline, knn, funk_svd, biased_svd, svdpp, timesvdpp, als, fm, bayesian_fm]
metrics: [rmse, mae]
