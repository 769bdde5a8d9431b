# play       watch the bot play one game of a minute
# quick      ruff, mypy and the tests that need no browser and little time, in under three minutes
# test       the whole suite, the tests in real Chromium too
# test-slow  trials that train for minutes, or install other versions of the libraries
# lint       ruff and mypy
# Each first sets up what is missing.
.PHONY: play quick test test-slow lint test-windows

play quick test test-slow lint:
	@python3 scripts/run.py $@

test-windows:  # the tests that need no browser, with Windows's Python under Wine
	@bash scripts/wine.sh -m "not (browser or slow)"
