"""The web page: forms that become wishes, a tab for each browser tab, and a server for this machine alone."""
