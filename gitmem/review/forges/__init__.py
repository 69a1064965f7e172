"""Pull requests and issues on GitHub, GitLab and Gitea. `connect.py` chooses the client."""

KIND_KEY = "gitmem.forge"
URL_KEY = "gitmem.forgeurl"
KINDS = ("auto", "github", "gitlab", "gitea", "none")
