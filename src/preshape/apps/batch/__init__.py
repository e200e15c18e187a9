"""A folder of pictures, on this machine or on a cluster. Only the client reads and writes files."""
