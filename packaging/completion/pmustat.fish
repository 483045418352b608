# SPDX-License-Identifier: MIT
# Completion of pmustat for fish.

set -l candidates (status dirname)/../../pmustat/candidates

function __pmustat_complete --inherit-variable candidates
    set -l typed (commandline -opc | string replace -r '^~/' $HOME/)
    set -l token (commandline -ct)
    set -l current (string unescape -- $token)
    set -l reply ($candidates $typed "$current")
    switch "$reply[1]"
        case 'command*'
            set -e typed[1..(string split -f2 ' ' $reply[1])]
            complete -C (string join ' ' -- (string escape -- $typed) "$token")
        case files folders
            # A command that has no completions of its own gets fish's for files.
            complete -C "__pmustat_no_such_command $token"
        case words stems
            string join \n -- $reply[2..]
    end
end

complete -c pmustat -f -a '(__pmustat_complete)'
