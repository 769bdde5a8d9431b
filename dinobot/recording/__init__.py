"""Recordings: the file format, and writing it during play."""
