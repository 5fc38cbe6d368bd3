#!/usr/bin/env bash
# One trial's commands, in order and with no model. `bench replay` on this folder repeats them. To
# change them first, run your copy with the trial's own flags, and:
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

app_files() { find /decor/app \( -name node_modules -o -name vendor \) -prune -o "$@"; }

# generated PATH NARROW WIDE OTHER...: the trial had this file by now, beside those others. If its
# name held a time or a random id, one of the two regular expressions finds it under its new name.
declare -A names taken
generated() {
  local old=$1 pattern new other
  [[ -e /decor/app/$old ]] && return
  for other in "${@:4}"; do taken[$other]=1; done
  for pattern in "$2" "$3"; do
    while IFS= read -r new; do
      [[ $new =~ ^$pattern$ && ! ${taken[$new]} ]] || continue
      taken[$new]=1
      renamed "$old" "$new"
      return
    done < <(app_files ! -type d -printf '%P\n' | sort)
  done
  echo "The trial had $old, and the replay has no such file." >&2
}

# renamed OLD NEW: a command may name the file by its path, name, stem, folder, time or id.
renamed() {
  local old=$1 new=$2 stamp='([0-9a-f]{6,})(.*)' found
  names[$old]=$new names[${old##*/}]=${new##*/}
  while [[ $old == */* ]]; do
    [[ ${old%%/*} == *[0-9]* ]] && names[${old%%/*}]=${new%%/*}
    old=${old#*/} new=${new#*/}
  done
  [[ ${old%%.*} == *[0-9]* ]] && names[${old%%.*}]=${new%%.*}
  old=$1 new=$2
  while [[ $old =~ $stamp ]] && found=${BASH_REMATCH[1]} old=${BASH_REMATCH[2]} && [[ $new =~ $stamp ]]; do
    new=${BASH_REMATCH[2]}
    [[ $found == *[0-9]* ]] && names[$found]=${BASH_REMATCH[1]}
  done
}

# undone CALL: the trial made this call, and the bench then put the app's files back.
undone() {
  app_files -print0 >"$replay/before"
  tar -cPf "$replay/app.tar" --no-recursion --null -T "$replay/before"
  run 3<<<"($1)"
  app_files -print0 | grep -zvxFf <(tr '\0' '\n' <"$replay/before") | xargs -0r rm -rf
  tar -xPf "$replay/app.tar"
}

# run [KEYBOARD] 3<<<COMMAND. With KEYBOARD, that text plays the user at the command's terminal.
run() {
  local text name
  IFS= read -rd '' text <&3
  while read -r _ name; do # the longest first
    text=${text//"$name"/"${names[$name]}"}
  done < <(for name in "${!names[@]}"; do echo "${#name} $name"; done | sort -rn)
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
