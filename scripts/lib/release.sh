# shellcheck shell=sh
# What a release's files are called, and where they are published. Sourced, never run.

# plugin_version ROOT
plugin_version() {
  sed -n 's/^version: *//p' "$1/plugin.yaml"
}

# binary_name PLATFORM
binary_name() {
  case $1 in
    windows-*) echo helm-values-why.exe ;;
    *) echo helm-values-why ;;
  esac
}

# archive_name VERSION PLATFORM
archive_name() {
  echo "helm-values-why-$1-$2.tar.gz"
}

# repository ROOT: prints the project's web address, from the setting or else the checkout's
# remote, without any password. Prints nothing where neither names a server.
repository() {
  address=${HELM_VALUES_WHY_REPOSITORY:-}
  # With no .git of its own, git would answer for whatever repository holds this folder.
  if [ -z "$address" ] && [ -e "$1/.git" ] && has git; then
    address=$(git -C "$1" config --get remote.origin.url) || true
  fi
  printf '%s\n' "$address" | sed -n -E \
    -e 's#^ssh://([^/]*@)?([^/:]+)(:[0-9]+)?/#https://\2/#' \
    -e 's#^[^/:@]+@([^/:]+):/?#https://\1/#' \
    -e 's#^(https?://)[^/]*@#\1#' \
    -e 's#/+$##' \
    -e 's#\.git$##' \
    -e '/^https?:\/\//p'
}

# downloads REPOSITORY VERSION: prints the address of the folder that holds a release's files.
downloads() {
  echo "$1/releases/download/v$2"
}
