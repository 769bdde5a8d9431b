"""Chrome's Dino game: its simulator, the real game, its networks, and looking inside its recordings."""

_LIMIT = {"max_episode_steps": 12_000}  # ten minutes
_SIMULATED, _REAL = f"{__name__}.gym_env", f"{__name__}.chrome_gym_env"
ENVIRONMENTS = {
    "Dino-v0": {"entry_point": f"{_SIMULATED}:DinoEnv", "vector_entry_point": f"{_SIMULATED}:DinoVectorEnv", **_LIMIT},
    "ChromeDino-v0": {"entry_point": f"{_REAL}:ChromeDinoEnv", "nondeterministic": True, **_LIMIT},
}
