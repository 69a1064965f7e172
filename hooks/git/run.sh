#!/bin/sh
# gitmem's git hooks. `gitmem init` copies this file into the git folder and rewrites it there.
#
# Usage: run.sh HOOK [the hook's arguments]
#        run.sh guard [pre-push's arguments]    only the check for a private remote
#
# A commit leaves one small file in the spool, and the next gitmem command turns that into a
# checkpoint. Python starts in the foreground only when the hooks or git's settings have changed,
# a worktree is new, or the commit is on gitmem/main.
# Trouble goes to hooks.log for `gitmem doctor`.
# Exit status 97 is the only one that the calling hook acts on.

state=${0%/*}
hook=$1
shift
python=@PYTHON@

exec 3>&2
if { true >>"$state/hooks.log"; } 2>/dev/null; then exec 2>>"$state/hooks.log"; else exec 2>/dev/null; fi

# Sets git_dir, commit and branch. Fails on gitmem's own branches, whose commits are not code.
find_head() {
    { read -r git_dir && read -r commit && read -r branch; } <<EOF || return 1
$(git rev-parse --absolute-git-dir HEAD --symbolic-full-name HEAD 2>/dev/null)
EOF
    case $branch in refs/heads/gitmem/*) return 1 ;; esac
}

# Commits made during a rebase are settled by its last post-rewrite, and an abort leaves none.
rebasing() {
    [ -d "$git_dir/rebase-merge" ] || [ -f "$git_dir/rebase-apply/rebasing" ]
}

# Writes a spool entry, with standard input as further lines.
spool() {
    [ -d "$state/spool" ] || mkdir -p "$state/spool" || return
    draft=$state/spool/.$commit.$$
    worktree=
    [ -f "$git_dir/commondir" ] && worktree=${git_dir##*/}
    {
        printf '%s\n' "hook=$hook" "commit=$commit" "branch=$branch" "worktree=$worktree"
        [ "$hook" != post-rewrite ] || cat
        printf '%s\n' @VARIABLES@
    } >"$draft" || return
    dd if=/dev/null of="$draft" conv=notrunc,fsync 2>/dev/null
    mv "$draft" "$state/spool/$commit.$$"
}

enabled() {
    [ "$(git config --type=bool --get "$1" 2>/dev/null)" = true ]
}

sync_in_background() {
    enabled gitmem.autosync || return 0
    unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE
    if [ -x "$python" ]; then set -- "$python" -P -m gitmem; else set -- gitmem; fi
    nohup "$@" sync --background </dev/null >/dev/null 3>&- &
}

# Has the work on the user's own remote replaced or removed. See local/following.py.
follow_in_background() {
    [ -f "$state/own-work/notes.json" ] && [ -x "$python" ] || return 0
    unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE
    nohup "$python" -P -c 'import sys; from gitmem.local.following import after_git; after_git(sys.argv[1])' \
        "$state" </dev/null >/dev/null 2>&1 3>&- &
}

# See store/overtaken_checkout.py.
keep_overtaking_writes() {
    [ "$branch" = refs/heads/gitmem/main ] && [ -x "$python" ] || return 0
    "$python" -P -c 'from gitmem.store.overtaken_checkout import after_commit; after_commit()' \
        </dev/null 2>&3
}

rewrites() {
    for folder in rebase-merge rebase-apply; do
        for name in onto orig-head head-name; do
            [ -f "$git_dir/$folder/$name" ] || continue
            read -r value <"$git_dir/$folder/$name"
            printf '%s\n' "$name=$value"
        done
    done
    # Within the limit of 16 MiB, which is 200,000 commits. A line that it cuts short is left out.
    head -c 16777216 | sed -nE 's/^([0-9a-f]{40,64} [0-9a-f]{40,64})( .*)?$/rewrite=\1/p'
    [ -z "$(head -c 1)" ] || echo "post-rewrite: The commits past 16 MiB of input were ignored." >&2
}

# Succeeds if something in hooks-checked is newer than that file. See installers/hook_watch.py.
hooks_have_changed() {
    checked=$state/hooks-checked
    [ -f "$checked" ] || return 0
    # A new worktree lacks the local settings by which lefthook keeps the guard.
    [ -d "$state/lefthook" ] && [ "$state/../worktrees" -nt "$checked" ] && return 0
    {
        read -r _
        while IFS= read -r path; do
            for file in "$state/$path" "$state/$path"/*; do
                case $file in *.sample) ;; *) [ "$file" -nt "$checked" ] && return 0 ;; esac
            done
        done
    } <"$checked"
    return 1
}

# Succeeds if a worktree has yet to get the agents' hooks. See installers/worktrees.py.
worktree_is_new() {
    [ -d "$state/bin" ] || return 1
    for folder in "$state"/../worktrees/*; do
        [ -f "$folder/index" ] && [ ! -e "$folder/gitmem/agents-checked" ] && return 0
    done
    return 1
}

# Puts gitmem back into the hooks that another tool has replaced, and into new worktrees. A failure
# is not tried again.
repair_hooks() {
    [ -x "$python" ] && [ -w "$state" ] || return 0
    "$python" -P -c 'from gitmem.setup.hook_repair import repair_hooks; repair_hooks(".")' \
        </dev/null >/dev/null 3>&- || touch "$state/hooks-checked"
}

is_gitmem_ref() {
    case $1 in
        refs/heads/gitmem/* | refs/gitmem/* | refs/remotes/*/gitmem/* | gitmem/*) return 0 ;;
    esac
    return 1
}

# Prints the remote's name for one of gitmem's refs that the push sends, if there is any.
sent_ref() {
    LC_ALL=C cut -b 1-16384 | LC_ALL=C grep -aF gitmem/ | while read -r local_ref _ remote_ref _; do
        [ "$local_ref" = "(delete)" ] && continue
        if is_gitmem_ref "$local_ref" || is_gitmem_ref "$remote_ref"; then
            printf '%s\n' "$remote_ref"
            break
        fi
    done
}

says_private() {
    git cat-file blob "$1:gitmem.yaml" 2>/dev/null | grep -Eq '^private: .?true'
}

# Succeeds if the remote with this name ($1) and URL ($2) may get gitmem's refs.
# sync/private_store.py decides the same for gitmem's own pushes.
may_receive() {
    private=$(git config --get gitmem.remote)
    if [ -z "$private" ] || [ "$private" = origin ]; then
        if says_private refs/heads/gitmem/main; then
            says_private "refs/remotes/$1/gitmem/main"
            return
        fi
    fi
    [ -z "$private" ] || [ "$private" = "$1" ] || [ "$private" = "$2" ] ||
        [ "$(git remote get-url --push -- "$private" 2>/dev/null)" = "$2" ]
}

# Sets sending, and stops a push that takes one of gitmem's refs to the wrong remote.
guard() {
    sending=$(sent_ref)
    if [ -n "$sending" ] && ! may_receive "$1" "$2"; then
        echo "gitmem: $sending may only go to the private remote (gitmem config sync.remote)." >&3
        echo "gitmem: Push your code branches by name, and run 'gitmem sync' for the rest." >&3
        exit 97
    fi
}

add_trailer() {
    enabled gitmem.trailer || return 0
    case $(git symbolic-ref -q HEAD) in refs/heads/gitmem/*) return 0 ;; esac
    # An empty message must stay empty, because that is how a commit is called off.
    [ -n "$(sed -e '/^. -* >8 -*$/,$d' -e '/^Signed-off-by:/d' "$1" | git stripspace --strip-comments)" ] ||
        return 0
    id=$(od -An -N7 -tx1 /dev/urandom | tr -d ' \n')
    git interpret-trailers --in-place --no-divider --if-exists doNothing \
        --trailer "Gitmem-Checkpoint: c-$id" "$1"
}

if hooks_have_changed || worktree_is_new; then repair_hooks; fi

case $hook in
    post-commit | post-applypatch)
        find_head && ! rebasing && spool </dev/null && follow_in_background
        keep_overtaking_writes
        ;;
    post-merge)
        if [ "$1" != 1 ] && find_head && ! rebasing; then
            case $(git log -g -1 --no-show-signature --format=%gs HEAD 2>/dev/null) in
                "" | *Fast-forward*) ;;
                *) spool </dev/null ;;
            esac
        fi
        sync_in_background
        ;;
    post-rewrite)
        if find_head && { [ "$1" = rebase ] || ! rebasing; }; then rewrites | spool; fi
        [ "$1" = rebase ] && sync_in_background
        ;;
    commit-msg)
        add_trailer "$1"
        ;;
    guard)
        guard "$@"
        ;;
    pre-push)
        guard "$@"
        if [ -z "$sending" ]; then
            touch "$state/pushing" # see local/pushes.py
            follow_in_background
            sync_in_background
        elif [ -n "$(ls "$state/spool" 2>/dev/null)" ] || [ -f "$state/pushing" ]; then
            echo "gitmem: Your latest commits' checkpoints are not in this push; 'gitmem sync' sends them." >&3
        fi
        ;;
esac
exit 0
