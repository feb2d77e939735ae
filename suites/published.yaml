# Our kernels at the settings of published 5-fold results on MovieLens (GroupLens; Harper and Konstan 2015).
# Beside each entry is the published RMSE, from Surprise's README or gorse's benchmark.
name: Published settings
seed: 0
datasets:
  - {use: movielens, name: ml-100k, with: {size: 100k, attributes: false}}
  - {use: movielens, name: ml-1m, with: {size: 1m-notime, attributes: false}}
splits:
  - use: kfold
    with: {folds: 5}
algorithms:
  - use: baseline
    name: surprise-baseline  # 0.944 on ml-100k, 0.909 on ml-1m
    with: {epochs: 10, user_damping: 15, item_damping: 10}
  - use: biased_svd
    name: surprise-svd  # 0.934, 0.873
    with: &surprise
      {factors: 100, epochs: 20, learning_rate: 0.005, regularization: 0.02, init_std: 0.1, standardize: false}
  - use: svdpp
    name: surprise-svdpp  # 0.919, 0.862
    with: {<<: *surprise, factors: 20, learning_rate: 0.007}
  - use: biased_svd
    name: gorse-svd-100k  # 0.9073
    with: &gorse
      {factors: 50, epochs: 100, learning_rate: 0.01, regularization: 0.1, init_std: 0.001, standardize: false}
    only: {datasets: [ml-100k]}
  - use: svdpp
    name: gorse-svdpp-100k  # 0.9038
    with: {<<: *gorse, learning_rate: 0.005, regularization: 0.05}
    only: {datasets: [ml-100k]}
  - use: biased_svd
    name: gorse-svd-1m  # 0.8425
    with: &gorse_1m {<<: *gorse, factors: 80, learning_rate: 0.005, regularization: 0.05}
    only: {datasets: [ml-1m]}
  - use: svdpp
    name: gorse-svdpp-1m  # 0.8419
    with: *gorse_1m
    only: {datasets: [ml-1m]}
metrics: [rmse, mae]
curves: false
