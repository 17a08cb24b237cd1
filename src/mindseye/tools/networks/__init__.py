"""The networks behind the tools. Every function here runs on the neural worker's thread."""
