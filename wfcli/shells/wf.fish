# Completion of wf for fish. In ~/.config/fish/config.fish:  wf completion fish | source
function __wf_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    $program __complete $words "$current" 2>/dev/null
end

complete -c wf -e
complete -c wf -f -a '(__wf_complete | string match -v :files)'
complete -c wf -F -n '__wf_complete | string match -q :files'
