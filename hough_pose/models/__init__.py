"""What a model folder holds, and what each of its networks is."""
