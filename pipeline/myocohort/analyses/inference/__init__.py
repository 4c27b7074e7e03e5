"""The questions that a study asks of its measures and maps, and their answers."""
