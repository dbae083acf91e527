"""The HT family: layers of random filters, each clipped, pooled and normalised."""
