"""Splitting, training, tuning and scoring, written once for every plugin."""
