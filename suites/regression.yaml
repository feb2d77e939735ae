# Every built-in algorithm on generated data, small enough to sample many times.
#   harness gate regression --base main
# The generator and the split use no random numbers from NumPy, so an upgrade cannot change the rows.
name: Regression check
datasets:
  - use: netflix_like
    with: {ratings: 100000}
splits:
  - use: holdout
    with: {test: 0.2}
algorithms:
  - baseline
  - popular
  - knn
  - funk_svd
  - biased_svd
  - svdpp
  - timesvdpp
  - als
  - ials
  - fm
  - use: bayesian_fm
    with: {epochs: 10}
metrics: [rmse, mae, ndcg@10]
curves: false
reporters: []
