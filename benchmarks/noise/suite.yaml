plugins: [subjects.py]
datasets:
  - use: netflix_like
    with: {ratings: 100000}
splits: [holdout]
algorithms:
  - slowed
  - use: blunted
    with: {epochs: 5}
  - use: bloated
    with: {epochs: 1, factors: 512}
metrics: [rmse]
curves: false
