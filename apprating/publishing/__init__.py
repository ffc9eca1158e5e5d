"""Putting the models, datasets, metrics and Space on the Hub."""
