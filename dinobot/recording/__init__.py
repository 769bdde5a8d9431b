"""Recordings: the file, writing it during play, and looking inside it afterwards."""
