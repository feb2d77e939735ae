"""What cells mean: ids, numbers, times and features."""
