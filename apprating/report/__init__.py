"""The HTML that the report and the Space show."""
