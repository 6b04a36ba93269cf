"""The gate: whether a new run is worse than an old one."""
