"""Comparing the groups of the table."""
