#!/usr/bin/env bash
# One trial's commands, in order and with no model. Run it with the trial's own flags, and:
#
#   bench run --agent script:replay.sh
#
# The commands follow these functions.
replay=$(mktemp -d)
set -m  # a process group for each command

# As in the trial, a command has a bash of its own, and inherits only the folder, the exported
# variables and the functions of the one before.
cat >"$replay/step" <<STEP
echo \$\$ >$replay/pid
[[ -r $replay/state ]] && source $replay/state 2>/dev/null
trap '{ export -p; declare -f; printf "cd %q\n" "\$PWD"; } >$replay/state 2>/dev/null' EXIT
source $replay/command
STEP

# now_named NAME GLOB: the trial's file NAME held a time or a random id, and now matches GLOB.
declare -A names
now_named() {
  local IFS= file
  for file in $2; do [[ -e $file ]] && names[$1]=${file##*/}; done
}

# run [KEYBOARD] 3<<<COMMAND. With KEYBOARD, that text plays the user at the command's terminal.
run() {
  local text name
  IFS= read -rd '' text <&3
  for name in "${!names[@]}"; do text=${text//"$name"/"${names[$name]}"}; done
  printf %s "$text" >"$replay/command"
  if (($#)); then
    : >"$replay/screen"
    (seen=0; eval "$1") | SHELL=/bin/sh script -qefc "exec bash $replay/step" -O "$replay/screen"
  else
    bash "$replay/step" 3<&-
  fi
}

# await WORD TENTHS: until WORD is newly on the screen, for at most so many tenths of a second.
await() {
  for ((tenth = 0; tenth < $2; tenth++)); do
    look
    [[ $1 && ${screen:seen} == *"$1"* ]] && break
    sleep 0.1
  done
  sleep 0.3
  look
  seen=${#screen}
}

# With builtins alone: a program that wrote during a call would make the call's lines ambiguous.
look() { { read -r _; IFS= read -rd '' screen; } <"$replay/screen"; }

# In the trial, the command was killed here.
stop() { kill -KILL -- "-$(<"$replay/pid")" 2>/dev/null; }
