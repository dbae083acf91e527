"""The V1-like model and the HT family of Pinto & Cox."""
