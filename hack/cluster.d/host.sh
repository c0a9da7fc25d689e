# shellcheck shell=bash
# What this machine needs in order to run nodes.

NODE_PACKAGES=(iproute2 iptables nftables containerd runc containernetworking-plugins)

cni_folder() {
  local folder
  for folder in /usr/lib/cni /opt/cni/bin /usr/libexec/cni; do
    if [[ -x $folder/bridge ]]; then echo "$folder" && return; fi
  done
  return 1
}

missing_programs() {
  local program
  for program in ip nft containerd ctr runc; do command -v "$program" >/dev/null || printf '%s ' "$program"; done
  cni_folder >/dev/null || printf 'cni-plugins '
}

# Prints why no node can run here, and fails; or prints nothing.
node_obstacle() {
  local sudo=(sudo) prompt="A local Kubernetes node needs root. Password for %p: "
  ((EUID)) || sudo=()
  if ((EUID)) && ! { sudo -n true || { [[ -t 0 ]] && sudo -p "$prompt" true; }; } 2>/dev/null; then
    echo "it needs root, and sudo is not available"
  elif ! "${sudo[@]}" unshare --net --mount true 2>/dev/null; then
    echo "it may not create namespaces, as in an unprivileged container"
  elif [[ $(findmnt -Rno OPTIONS /sys/fs/cgroup) != *rw,* ]]; then
    echo "/sys/fs/cgroup is read-only, as in an unprivileged container"
  elif [[ -n $(missing_programs) ]] && ! command -v apt-get >/dev/null; then
    echo "these are missing, and there is no apt-get to install them: $(missing_programs)"
  else
    return 0
  fi
  return 1
}

install_node_packages() {
  [[ -n $(missing_programs) ]] || return 0
  local package wanted=()
  for package in "${NODE_PACKAGES[@]}"; do
    # Docker's own containerd package conflicts with the distribution's, and serves as well.
    [[ $package == containerd || $package == runc ]] && command -v "$package" >/dev/null || wanted+=("$package")
  done
  apt_install "${wanted[@]}" >"$STATE/apt.log"
}
