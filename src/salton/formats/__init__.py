"""Files in and out. Each reader and writer, and the library under it, is imported when needed."""
