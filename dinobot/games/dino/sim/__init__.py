"""The simulator of the Dino game: rules, timing, pictures and observations. It needs neither torch nor a browser."""
