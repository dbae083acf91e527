"""The fast CPU back end: tiled convolution, fused with pooling, in explicit vectors."""
