#!/bin/sh
# `gitmem init` copies this file into the git folder, and agents' hooks put that folder first on
# their PATH. So a settings file names no path, and works whether or not gitmem is on the PATH.
python=@PYTHON@
[ -x "$python" ] && exec "$python" -P -c 'from gitmem.cli.launch import main; main()' "$@"
PATH=${PATH#*:}
[ "$(command -v gitmem)" -ef "$0" ] || exec gitmem "$@"
