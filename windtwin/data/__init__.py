"""Sampling, users' tables and the Parquet store."""
