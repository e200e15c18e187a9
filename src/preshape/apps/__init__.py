"""The front ends. They parse, call the API and show progress."""
