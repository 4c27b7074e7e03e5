"""Makes the segmenter's weights. It is not installed, and the product imports nothing from it."""
