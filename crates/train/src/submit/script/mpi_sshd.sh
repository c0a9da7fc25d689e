# shellcheck shell=sh
# Runs sshd so that each command gets the container's variables, which sshd would drop. They may be secrets, so they
# are kept in memory.
(umask 077 && export -p >/dev/shm/.environment)
# shellcheck disable=SC2016
exec /usr/sbin/sshd -De -o 'ForceCommand . /dev/shm/.environment; eval "$SSH_ORIGINAL_COMMAND"'
