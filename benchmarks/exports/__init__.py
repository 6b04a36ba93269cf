"""A release as a folder of files. Pure: no Django."""
