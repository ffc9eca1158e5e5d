"""`datasets` builders for training data."""
