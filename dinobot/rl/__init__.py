"""Reinforcement learning, for any game: DQN, the Q-table, replay, general networks and model files."""
