.PHONY: play quick test test-slow lint

play:  ## set up, then watch the bot play one game of a minute
	@bash scripts/setup.sh play
	.venv/bin/dinobot play --games 1 --minutes 1

quick: lint  ## ruff, mypy and the tests that need no browser and little time, in under three minutes
	.venv/bin/python -m pytest -q --numprocesses 2 -m "not (browser or lengthy or slow)"

test:  ## set up, then run the whole suite, the tests in real Chromium too
	@bash scripts/setup.sh test
	.venv/bin/python -m pytest -m "not slow"

test-slow:  ## trials that train for minutes
	@bash scripts/setup.sh test
	.venv/bin/python -m pytest -m slow

lint:
	@bash scripts/setup.sh lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
