"""What became of audited apps since."""
