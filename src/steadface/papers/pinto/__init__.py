"""Pinto & Cox: V1-like and HT models on LFW and on rendered heads."""
