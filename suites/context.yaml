# Context-aware ratings: the same factorization machine with and without each rating's circumstances.
# The data is synthetic. For real data, such as DePaulMovie (Zheng, Mobasher and Burke 2015), write:
#   - use: file
#     with: {path: ratings.txt, context: [Time, Location, Companion]}
seed: 0
plugins: [example_data.py]
datasets:
  - outings
splits:
  - use: kfold
    with: {folds: 5}
algorithms:
  - baseline
  - use: fm
    name: fm-ids
    with: {features: [user, item]}
  - use: fm
    name: fm-context
    with: {features: [user, item, context]}
  - bayesian_fm
metrics: [rmse, mae]
