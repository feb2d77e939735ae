"""The saved form of a run. Reports and comparisons read this, and nothing else."""
