"""Defaults that the command line needs before it imports anything heavy."""

__all__ = ["DEFAULT_FLAG_RATE"]

DEFAULT_FLAG_RATE = 0.02
