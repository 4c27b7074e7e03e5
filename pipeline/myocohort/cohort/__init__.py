"""Who counts in a model, what it is adjusted for, and the values that it tests."""
