"""Trying another judges' prompt, or other judges, on the conversations that clinicians have rated."""
