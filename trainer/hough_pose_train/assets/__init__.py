"""Builds the pack of bodies, faces, hair and clothes from their public sources."""
