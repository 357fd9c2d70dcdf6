"""Stages that run on the faces that were found, each of which fills in more of a Head."""
