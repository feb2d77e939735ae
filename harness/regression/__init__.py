"""Compares saved results, gates a working tree against a git ref, and draws history."""
