"""From a frame to its heads: search, then refine."""
