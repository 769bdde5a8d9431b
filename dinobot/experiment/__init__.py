"""Running and comparing experiments, for any game: run folders, checks, sweeps, workers, statistics and plots."""
