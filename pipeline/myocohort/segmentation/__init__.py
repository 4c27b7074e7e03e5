"""Finding the ventricles in a short-axis cine, with a neural network."""
