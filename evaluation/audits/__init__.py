"""Sending a sample of what judges rated to clinicians. `results.audit` has what they find."""
