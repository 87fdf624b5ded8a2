# Completion for graphd and graphctl. It reads their --help, and so is never out of date.
# shellcheck shell=bash

_graphd_complete() {
  local program=$1 word=$2 help words
  if ((COMP_CWORD > 1)) && [[ ${program##*/} == graphctl ]]; then
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
  else
    help=$("$program" --help 2>/dev/null)
  fi
  if [[ $word == -* ]]; then
    words=$(awk '/^ +-/ { print $1, $2 }' <<<"$help" | grep -oE -- '--[a-z-]+')
  elif ((COMP_CWORD == 1)); then
    words=$(awk 'listing && /^  [a-z]/ { print $1 } tolower($0) == "subcommands:" { listing = 1 }' <<<"$help")
  fi
  # With no match, the shell completes a file's name.
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _graphd_complete graphd graphctl
