# shellcheck shell=bash
# Completion for lmx. It asks lmx itself, so it knows every command, option, algorithm and scenario.

_lmx() {
    local lmx=${1/#\~/$HOME} word=$2 before=$3 command=${COMP_WORDS[1]} words
    [ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
    if [ "$COMP_CWORD" = 1 ]; then
        words=$("$lmx" --help | sed -n 's/^  lmx \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        words=$("$lmx" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ $before == -a || $before == --algorithm || $before == --assignment || ($command =~ ^(list|compare)$ && $before != -*) ]]; then
        words=$("$lmx" list --format jsonl | sed 's/^{"name":"\([^"]*\)".*/\1/')
    elif [[ $before == quorums ]]; then
        words=$("$lmx" list maekawa | sed -n 's/.*quorums=\([a-z|]*\).*/\1/p' | tr '|' ' ')
    elif [[ $command =~ ^(run|check|step|exercise)$ && ! $before =~ ^(-o|--output|--load)$ ]]; then
        words=$("$lmx" list | sed -n 's|^    \([^ ]*/[^ ]*\) .*|\1|p')
    fi
    # shellcheck disable=SC2207 # none of the words has a space, and an old bash has no mapfile
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _lmx lmx
