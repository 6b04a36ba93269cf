"""Finding items by the words of their conversations."""
