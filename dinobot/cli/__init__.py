"""The command line. Each command parses its options, calls the Python function of its name, and prints."""
