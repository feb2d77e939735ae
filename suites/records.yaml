# bayesian_fm on the two splits for which MovieLens records are published (GroupLens; Harper and Konstan 2015).
# The best RMSEs that we know are myFM's: 0.8808 on ML-100k u1, which is fold 0 here, and 0.8140 on a 90/10
# split of ML-1M. The settings were chosen on validation rows taken from u1's and this split's training rows.
name: MovieLens records
seed: 0
datasets:
  - use: movielens
    name: ml-100k
    with: {size: 100k}
  - use: movielens
    name: ml-1m
    with: {size: 1m-notime}
splits:
  - use: given
    only: {datasets: [ml-100k]}
  - use: holdout
    with: {test: 0.1}
    only: {datasets: [ml-1m]}
algorithms:
  - biased_svd
  - bayesian_fm
  - use: bayesian_fm
    name: record-100k
    with: {factors: 31, epochs: 600, sessions: [86400, 600, 60, 1]}
    only: {datasets: [ml-100k]}
  - use: bayesian_fm
    name: record-1m
    with: {factors: 63, epochs: 500, snapshots: 16}
    only: {datasets: [ml-1m]}
metrics: [rmse, mae]
