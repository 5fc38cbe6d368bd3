# The interactive shell of `bench shell`. Marks tell the ledger what was typed, and how it ended.
task() { cat /decor/control/greeting; }
__mark() { (exec -a decorbench-mark /bin/true "$@"); }
__typed() { __mark typed "$(history 1 | sed '1s/^ *[0-9]*[* ] //')"; }
__ended() { [[ ${__ran[*]} ]] && __mark prompt "$1"; __ran=(); }

shopt -s cmdhist lithist
PS0='${__ran[__ran[0]=1]}$(__typed)' # the subscript sets __ran, and expands to nothing
PROMPT_COMMAND='__ended $?'
PS1='decor:\w\$ '
task
