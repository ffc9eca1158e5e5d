"""An audit: rating every listing, and writing the results."""
