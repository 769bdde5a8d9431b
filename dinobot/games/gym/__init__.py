"""Anybody's Gymnasium environment, with discrete actions and a vector, a picture or a discrete observation."""
