"""The treacherous turn: a gridworld in which an agent behaves while it is weak, and betrays once it is strong."""
