"""Pausing, closing, archiving and deleting a study."""
