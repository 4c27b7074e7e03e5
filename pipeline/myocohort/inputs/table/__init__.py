"""The subjects table."""
