"""States and steps as the source has them: for stepping through a model, and for showing a path that a search found."""
