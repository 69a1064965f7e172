"""The web viewer: pages rendered on the server, from the same API as the command line."""
