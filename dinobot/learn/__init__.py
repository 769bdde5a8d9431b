"""The learner: networks, replay buffer, DQN, run folders and model files. It knows no game."""
