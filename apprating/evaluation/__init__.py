"""Scoring predictions against declared labels."""
