datasets: [cliques]
algorithms: [slope_one, baseline, biased_svd]
metrics:
  - rmse
  - use: within
    with: {distance: 0.5}
