# Our kernels beside the peers, at equal settings, on MovieLens (GroupLens; Harper and Konstan 2015).
# It needs the extra `peers`, and takes about ten minutes, nearly all of them in the peers:
#   harness run speed --threads 2 --fresh
# Our fit time includes sorting the ratings; a peer's leaves out conversion.
name: Speed beside the peers
seed: 0
datasets:
  - {use: movielens, name: ml-100k, with: {size: 100k, attributes: false}}
  - {use: movielens, name: ml-1m, with: {size: 1m-notime, attributes: false}}
splits:
  - {use: holdout, with: {test: 0.2}}
algorithms:
  - use: biased_svd
    name: biased_svd-100
    with: &svd
      {factors: 100, epochs: 20, learning_rate: 0.005, regularization: 0.02, init_std: 0.1, standardize: false}
    only: &errors {metrics: [rmse]}
  - {use: surprise_svd, name: surprise_svd-100, with: {factors: 100}, only: *errors}
  - {use: biased_svd, name: biased_svd-32, with: {<<: *svd, factors: 32}, only: *errors}
  - {use: surprise_svd, name: surprise_svd-32, with: {factors: 32}, only: *errors}

  # Cornac always starts its factors at 0.01.
  - {use: biased_svd, name: biased_svd-100-as-cornac, with: {<<: *svd, init_std: 0.01}, only: *errors}
  - {use: cornac_mf, name: cornac_mf-100, with: {factors: 100, learning_rate: 0.005}, only: *errors}
  - {use: biased_svd, name: biased_svd-32-as-cornac, with: {<<: *svd, factors: 32, init_std: 0.01}, only: *errors}
  - {use: cornac_mf, name: cornac_mf-32, with: {factors: 32, learning_rate: 0.005}, only: *errors}

  - {use: svdpp, with: {<<: *svd, factors: 20, learning_rate: 0.007}, only: *errors}
  - {use: surprise_svdpp, repeats: 1, only: *errors}

  - {use: als, with: &als {factors: 64, epochs: 10, regularization: 0.06}, only: *errors}
  - {use: cmfrec_als, with: *als, only: *errors}

  - {use: knn, with: {by: item, neighbours: 40, shrinkage: 100, damping: 0}, only: *errors}
  - {use: surprise_knn, repeats: 1, only: *errors}

  - {use: ials, with: &ials {factors: 64, epochs: 10, regularization: 40}}
  - {use: implicit_als, with: *ials}

  - use: modern_fm
    with: &fm {features: [user, item], factors: 16, epochs: 20, learning_rate: 0.01, regularization: 0.05, init_std: 0.1}
    only: *errors
  - {use: fm, with: {<<: *fm, standardize: false}, only: *errors}

  - {use: implicit_bpr, with: &bpr {factors: 32, epochs: 30, learning_rate: 0.05, regularization: 0.01}}
  - {use: fm, name: fm-bpr, with: {<<: *bpr, loss: bpr, features: [user, item]}}

  # The samplers differ, so ours gets the sweeps that it needs to pass myFM's RMSE after 200.
  - use: bayesian_fm
    with: {factors: 31, epochs: 20, sessions: [], features: &blocks [user, item, rated_items, raters]}
    only: *errors
  - {use: myfm, with: {factors: 32, epochs: 200, features: *blocks}, repeats: 1, only: *errors}
metrics: [rmse, ndcg@10]
curves: false
repeats: 5
