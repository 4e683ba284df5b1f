# shellcheck shell=bash
# Commands and options come from --help, so they cannot fall behind.
_recordfs() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=''

    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $3 == --format ]]; then
        choices='tfrecord lines'
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _recordfs recordfs
