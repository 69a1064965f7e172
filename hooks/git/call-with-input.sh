# >>> gitmem @HOOK@ >>> Does nothing where gitmem is not set up. `gitmem uninstall` removes it.
gitmem_run="$(git rev-parse --git-common-dir 2>/dev/null || true)/gitmem/run.sh"
if [ -f "$gitmem_run" ]; then
    gitmem_input=$(cat)
    { [ -z "$gitmem_input" ] || printf '%s\n' "$gitmem_input" || true; } |
        sh "$gitmem_run" @HOOK@ "$@" || [ $? -ne 97 ] || exit 1
    # The rest of this hook gets the same standard input.
    if [ -n "$gitmem_input" ]; then exec <<GITMEM_INPUT
$gitmem_input
GITMEM_INPUT
    fi
fi
# <<< gitmem <<<
