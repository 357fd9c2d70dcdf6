"""Synthetic people in rooms, as depth sensors see them. Worlds are in metres with y up."""
