"""The real game in Chrome: browser, screen and keyboard. No torch."""
