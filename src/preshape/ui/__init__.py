"""The web page: forms that become wishes, a desk for each browser tab, and a server for this machine alone."""
