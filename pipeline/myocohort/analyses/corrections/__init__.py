"""Saying which values of an earlier release enter no result."""
