"""Reading whatever users bring into the one Listing schema."""
