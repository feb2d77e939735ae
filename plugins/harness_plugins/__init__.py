"""The built-in algorithms. They register as any third party does."""
