"""Ratings, queries and features, and the ways to read them."""
