"""Adapters that run other libraries under the same rules, for comparison."""
