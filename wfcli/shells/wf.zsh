#compdef wf
# Completion of wf for zsh. In ~/.zshrc, after compinit:  eval "$(wf completion zsh)"
_wf() {
  local -a found
  found=(${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if [[ $found[1] == :files ]]; then
    compset -P '--[^=]#='
    _files
  else
    found=("${(@)found/$'\t'/:}")
    _describe wf found
  fi
}

if [[ $funcstack[1] == _wf ]]; then
  _wf "$@" # It was saved as _wf in a folder of $fpath.
else
  compdef _wf wf
fi
