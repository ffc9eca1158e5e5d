"""Baselines and ablations, scored on the same apps as the rater."""
