"""One reader a format. Each is a function from an InputFile to its Contents."""
