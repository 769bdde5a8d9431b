.PHONY: play test lint

play:  ## set up, then watch the bot play one game of a minute
	@bash scripts/setup.sh play
	.venv/bin/dinobot play --games 1 --minutes 1

test:  ## set up, then run every test, those in real Chromium too
	@bash scripts/setup.sh test
	.venv/bin/python -m pytest

lint:
	@bash scripts/setup.sh lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
