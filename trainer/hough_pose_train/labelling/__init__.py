"""From public photos to training pictures, with the labels that the sets lack."""
