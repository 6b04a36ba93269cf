"""A study's results: every question and score, overall and by any field of its items."""
