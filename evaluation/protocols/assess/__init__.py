"""`assess`: judges fill in a codebook, on stored conversations or on what the models under test say."""
