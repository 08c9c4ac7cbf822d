"""Surrogates, and the store that keeps them."""
