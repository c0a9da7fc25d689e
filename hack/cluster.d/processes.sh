# shellcheck shell=bash
# Starts and stops the cluster's servers, and reports those that fail.

# start NAME COMMAND...: runs COMMAND in the background, from the cluster's folder.
start() {
  local name=$1
  shift
  (
    cd "$STATE" || exit
    setsid "$@" >>"$name.log" 2>&1 </dev/null &
    echo $! >"$name.pid"
  )
}

# A recorded id is trusted only while its process still works in the cluster's folder: ids get reused.
is_running() { [[ -f $STATE/$1.pid && $(readlink "/proc/$(<"$STATE/$1.pid")/cwd") == "$(realpath "$STATE")" ]]; }

# A process holds its ports and locks until its last thread ends, which in a large one is well after its first.
has_ended() { ! grep -qs '^State:\s[^ZX]' /proc/"$1"/task/*/status; }

stop() {
  local name pid
  for name; do
    is_running "$name" || continue
    pid=$(<"$STATE/$name.pid")
    kill -KILL "$pid"
    await "$name to stop" has_ended "$pid"
    rm -f "$STATE/$name.pid"
  done
}

# record_failure NAME WHAT-HAPPENED: saves the telling lines of a server's log, which is deleted with the cluster.
record_failure() {
  {
    echo "$1 $2. From its log:"
    grep -aE '^(panic:|fatal error:|F[0-9]{4} )' "$STATE/$1.log" | tail -n 3 || true
    tail -n 3 "$STATE/$1.log"
  } | cut -c -400 >>"$STATE/failures"
}

# `stop` removes a server's id, so an id with no process means that the server exited by itself.
record_exits() {
  local file name
  for file in "$STATE"/*.pid; do
    name=$(basename "$file" .pid)
    if [[ -f $file ]] && ! is_running "$name"; then
      record_failure "$name" exited
      rm -f "$file"
    fi
  done
}

report_failures() {
  record_exits
  [[ ! -f $STATE/failures ]] || say "Servers of this cluster have failed:"$'\n'"$(<"$STATE/failures")"
}
