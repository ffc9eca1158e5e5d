"""The rater and its rules. Flat and self-contained, because these files are copied to the Hub."""
