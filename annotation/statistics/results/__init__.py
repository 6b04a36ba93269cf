"""What a codebook says of a set of items, from clinicians' labels or judges' forms, overall and by group."""
