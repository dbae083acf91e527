"""Hand-built features: pixels, HOG, LBP, LPQ and LTP."""
