# Binary classification on a plain table of unscaled numbers. It needs `pip install scikit-learn`.
# A table or a libFM file of your own is a data set too:
#   - use: file
#     with: {path: clicks.libfm}
seed: 0
plugins: [example_data.py]
datasets:
  - breast_cancer
splits:
  - use: kfold
    with: {folds: 5}
algorithms:
  - fm
  - use: fm
    name: fm-order-3
    with: {order: 3}
  - bayesian_fm
  - use: sklearn
    name: logistic-regression
    with: {algorithm: LogisticRegression}
metrics: [auc, log_loss, accuracy]
