"""The viewer: one page, either served part by part or saved with its parts inside."""
