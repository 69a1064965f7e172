#!/bin/sh
# gitmem's MCP server, for an agent that starts it in every project.
#
# Usage: sh server.sh AGENT [FOLDER]
#
# Where gitmem is not wanted or not installed, this answers as a server with no tools, since one
# that exits would be shown as an error. `gitmem init` copies it beside an agent's user-level
# settings, with `user` or `local` as the scope.
scope=plugin
agent=$1

ask_git() {
    git -c safe.bareRepository=explicit rev-parse --path-format=absolute "$1" 2>/dev/null
}

is_wanted() {
    state=$(ask_git --git-common-dir)/gitmem || return 1
    [ -e "$state/clone-id" ] && [ ! -e "$state/uninstalled" ] || return 1
    case $scope/$agent in
        local/*) [ -e "$(ask_git --git-dir)/gitmem/$agent-mcp" ] ;;
        # Claude Code names a plugin's server apart from the project's, and would start both.
        plugin/claude-code) ! grep -qs 'exec gitmem mcp' "$(ask_git --show-toplevel)/.mcp.json" ;;
    esac
}

if cd "${2:-.}" 2>/dev/null && is_wanted; then
    PATH=$state/bin:$PATH
    command -v gitmem >/dev/null && exec gitmem mcp --agent "$agent"
fi

# Prints the string or the number that the request has under this key.
field() {
    printf '%s\n' "$request" | sed -nE 's/.*"'"$1"'": *("[^"]*"|-?[0-9]+).*/\1/p'
}

why='"gitmem is not set up in this project."'
while IFS= read -r request; do
    id=$(field id)
    [ -n "$id" ] || continue # a notification
    case $(field method) in
        '"initialize"')
            reply='"result":{"protocolVersion":'$(field protocolVersion)',
                "capabilities":{"tools":{},"resources":{}},
                "serverInfo":{"name":"gitmem","version":"0"}}' ;;
        '"ping"') reply='"result":{}' ;;
        '"tools/list"') reply='"result":{"tools":[]}' ;;
        # Gemini CLI reports a server that offers nothing at all.
        '"resources/list"') reply='"result":{"resources":[{"uri":"gitmem://idle","name":'$why'}]}' ;;
        '"resources/templates/list"') reply='"result":{"resourceTemplates":[]}' ;;
        '"resources/read"') reply='"result":{"contents":[{"uri":"gitmem://idle","text":'$why'}]}' ;;
        *) reply='"error":{"code":-32601,"message":'$why'}' ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,%s}' "$id" "$reply" | tr -d '\n'
    echo
done
