# shellcheck shell=sh
# Runs a rank's command, with Python under `-m mpi4py`. Otherwise a rank that raises an exception waits for the others
# as it exits, while they wait for it. $1 is a scratch folder.
shims=$1/rank-$$
shift
mkdir -p "$shims"
for name in python python3; do
  real=$(command -v "$name") || continue
  "$real" -c 'import mpi4py' 2>/dev/null || continue
  cat >"$shims/$name" <<END
#!/bin/sh
options=
while :; do case \$1 in -[uBO] | -OO) options="\$options \$1" && shift ;; *) break ;; esac; done
case \$1 in -m | -c | [!-]*) options="\$options -m mpi4py" ;; esac
exec "$real" \$options "\$@"
END
  chmod +x "$shims/$name"
done
PATH=$shims:$PATH
exec "$@"
