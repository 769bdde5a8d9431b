"""Chrome's Dino game: its simulator, the real game, its networks, and looking inside its recordings."""
