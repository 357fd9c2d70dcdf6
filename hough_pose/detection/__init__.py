"""Finds and measures the heads in one image, by a search and then passes of a refine network."""
