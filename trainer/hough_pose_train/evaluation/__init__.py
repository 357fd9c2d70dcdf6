"""Protocols that measure a model, and their plots."""
