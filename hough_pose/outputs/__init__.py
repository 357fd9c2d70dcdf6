"""Ways to save and show heads."""
