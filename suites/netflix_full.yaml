# The size of the Netflix Prize: 100 million ratings by 480,189 users of 17,770 films.
# For the real data, put this in place of the line under `datasets:`, with probe.txt in that folder:
#   - {use: file, with: {path: /path/to/netflix-prize}}
name: Netflix Prize size
seed: 0
datasets:
  - {use: netflix_like, with: {ratings: 100000000}}
splits:
  # Each user's three latest ratings: 1.4 million rows, as many as the Prize's probe. `given` is the real one.
  - {use: latest, name: probe, with: {count: 3}}
algorithms:
  - baseline
  - funk_svd
  - biased_svd
  - svdpp
  - timesvdpp
  - als
  - fm
metrics: [rmse, mae]
