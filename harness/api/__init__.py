"""One short function a command, callable from Python."""
