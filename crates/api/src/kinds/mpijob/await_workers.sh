# shellcheck shell=sh
# The launcher's last init container. $1 is a file that the operator fills once the workers are ready.
# $2, if it is given, is a script that prints the hosts that are reached over ssh.
trap 'exit 143' TERM
echo "waiting until the workers are ready"
until [ -s "$1" ]; do sleep 1; done
[ -n "${2:-}" ] || exit 0

# Any other answer, be it a refusal, is for mpirun to deal with.
is_unreachable() {
  case $(ssh -n -o BatchMode=yes -o ConnectTimeout=2 -o ConnectionAttempts=1 -o LogLevel=ERROR \
    -o PreferredAuthentications=none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "$1" true 2>&1) in
    *"Could not resolve"* | *"connect to host"*) return 0 ;;
    *) return 1 ;;
  esac
}

# The tries are limited, because the program may know of a port that this image's ssh does not.
tries=60
for host in $("$2"); do
  host=${host%:*}
  case ${host%%.*} in *-launcher) continue ;; esac
  while is_unreachable "$host"; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || { echo "ssh cannot connect to $host; starting all the same" && exit 0; }
    sleep 1
  done
done
