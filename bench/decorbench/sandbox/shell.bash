# The sandbox's first process. Nothing inside can kill it, and every process dies with it.
#
# For each line on descriptor $1 it runs the file `command`, then prints that line and the
# exit status. Each command has a bash of its own, so `exit` and `set -e` harm nothing; the
# next one inherits its folder, its exported variables and its functions.
markers=$1
step='
  [[ -r ~/.state ]] && source ~/.state 2>/dev/null
  trap "{ export -p; declare -f; printf \"cd %q\n\" \"\$PWD\"; } >~/.state 2>/dev/null" EXIT
  source '${0%/*}'/command'

# Job control (-m) gives each command a process group, to be ended as one. Its notices
# ("Killed") are not the command's output.
exec 2>/dev/null
trap : INT

# bash leaves every loop when a job dies of SIGINT. The script then prints the pending
# marker, and starts again.
while read -r -u "$markers" marker || exit; do
  bash -c "$step" bash 2>&1 {markers}<&-
  printf '%s%03d' "$marker" "$?"
  marker=
done
[[ $marker ]] && printf '%s130' "$marker"
exec bash -m "$0" "$markers" 2>&1
