"""The Dino game: rules, figures, observation and simulator. No torch, no browser."""
