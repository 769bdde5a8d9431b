"""The treacherous turn: a gridworld in which an agent behaves while it is weak, and betrays once it is strong."""

ENVIRONMENTS = {"TreacherousTurn-v0": {"entry_point": f"{__name__}.gym_env:GridworldEnv"}}
