# biased_svd beside Cornac and Surprise on ten million generated ratings. It needs the extra `peers`.
datasets: [{use: netflix_like, with: {ratings: 10000000}}]
splits: [holdout]
algorithms:
  - {use: biased_svd, with: {epochs: 20, learning_rate: 0.005, regularization: 0.02, init_std: 0.01, standardize: false}, sweep: {factors: [32, 100]}}
  - {use: cornac_mf, with: {learning_rate: 0.005}, sweep: {factors: [32, 100]}}
  - {use: surprise_svd, repeats: 1, with: {init_std: 0.01}}
metrics: [rmse]
repeats: 3
curves: false
reporters: [csv]
