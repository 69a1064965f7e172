# >>> gitmem @HOOK@ >>> Does nothing where gitmem is not set up. `gitmem uninstall` removes it.
gitmem_run="$(git rev-parse --git-common-dir 2>/dev/null || true)/gitmem/run.sh"
if [ -f "$gitmem_run" ]; then sh "$gitmem_run" @HOOK@ "$@" </dev/null || true; fi
# <<< gitmem <<<
