"""Audit the age ratings of app store listings."""
