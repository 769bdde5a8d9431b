"""Connect 4 and Othello: rules, search, opponents and self-play."""
