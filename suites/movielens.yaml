# MovieLens 100K (GroupLens; Harper and Konstan 2015), on five random folds.
# The data is read from $HARNESS_DATA/ml-100k, or else downloaded.
seed: 0
datasets:
  - use: movielens
    name: ml-100k
    with: {size: 100k}
splits:
  - use: kfold
    with: {folds: 5}
algorithms:
  - baseline
  - funk_svd
  - biased_svd
metrics: [rmse, mae]
