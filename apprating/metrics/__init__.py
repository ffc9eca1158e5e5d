"""`evaluate` metric modules. Each file stands alone, so that `evaluate.load` can use a copy of it."""
