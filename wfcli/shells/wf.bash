# Completion of wf for bash. In ~/.bashrc:  eval "$(wf completion bash)"
_wf() {
  local words=() line="${COMP_LINE:0:COMP_POINT}" word piece i=0
  # Bash splits words at = and :, so join the pieces that no space separates.
  while ((i <= COMP_CWORD)); do
    piece="${COMP_WORDS[i]}"
    if ((i == COMP_CWORD)); then
      piece="${line#"${line%%[![:space:]]*}"}"
    fi
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
      words+=("$piece")
    else
      words[${#words[@]} - 1]+="$piece"
    fi
    line="${line#*"$piece"}"
    ((++i))
  done

  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    [[ $word == :files ]] && return
    COMPREPLY+=("${word#*=}")
  done < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  compopt +o default 2>/dev/null || true
}
complete -o default -F _wf wf
