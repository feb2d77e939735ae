# Fails a pull request that makes an algorithm slower, larger or less accurate.
# Copy this file to .github/workflows/, and set the two values under `env`.
name: Regression gate

on: pull_request

permissions:
  contents: read

env:
  SUITE: suite.yaml
  # Where pip gets recsys-harness, which is not on PyPI: a wheel, a folder, or git+https://...@TAG.
  # Set a repository variable of this name, or write the value here.
  HARNESS_SOURCE: ${{ vars.HARNESS_SOURCE }}

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # GitHub checks out the merge of the pull request. Its first parent is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # The gate builds and installs this repository's own package, once for each side.
      - name: Install recsys-harness
        run: python -m pip install "${HARNESS_SOURCE:?Say where to get recsys-harness}"
      # The verdicts also appear on the run's summary page.
      - name: Compare with the base
        run: harness gate "$SUITE" --base HEAD^1
