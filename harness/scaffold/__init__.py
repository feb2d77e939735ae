"""`harness new-plugin`: the files of a new plugin package."""
