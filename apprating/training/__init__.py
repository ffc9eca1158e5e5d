"""Training and calibrating the rater."""
