"""Runs a suite: its trials, the worker processes, the cache and the cluster."""
