"""The ways in which a table may hold ratings: one on each row, as a matrix, or as labels with features."""
