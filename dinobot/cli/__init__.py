"""The command line, one module a command. Heavy imports wait inside the commands, so that help is quick."""
