# shellcheck shell=sh
# Starts a rank in each slot, with whichever MPI the image has. $1 is a scratch folder, and the rest is a rank's command.
hosts=$1/hosts
shift
case $(mpirun --version 2>&1) in
  *HYDRA* | *Intel*)
    total=0
    while read -r host setting; do
      slots=${setting#slots=}
      total=$((total + slots))
      echo "$host:$slots"
    done </etc/mpi/hostfile >"$hosts"
    # The workers call back to the launcher's address, because its name may not resolve.
    exec mpirun -f "$hosts" -n "$total" -ppn "$slots" -iface eth0 "$@"
    ;;
  # A pod sees all of its node's cores, so ranks of different pods would be bound to the same ones.
  *) exec mpirun --bind-to none "$@" ;;
esac
