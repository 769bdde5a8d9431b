"""A DQN that plays Chrome's Dino game by looking at the screen and pressing keys."""

__version__ = "0.2.0"
