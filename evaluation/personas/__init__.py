"""Writing personas in the browser, trying them, and freezing them for runs."""
