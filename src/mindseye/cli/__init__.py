"""The command line. Modules here import heavy code inside their commands, so `--help` is quick."""
