"""Suites: read from YAML and checked whole before any work starts."""
