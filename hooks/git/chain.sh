# The hook that was here before gitmem:
gitmem_original="${0%/*}.pre-gitmem/@HOOK@"
if [ -x "$gitmem_original" ]; then exec "$gitmem_original" "$@"; fi
