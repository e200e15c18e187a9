"""The web page: static files, and a server for this machine alone that keeps a workspace for each browser."""
