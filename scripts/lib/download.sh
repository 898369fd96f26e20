# shellcheck shell=sh
# Naming this machine, and fetching and checking a release file for it. Sourced, never run.

# die MESSAGE: stops the script.
die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# has PROGRAM: whether it is on PATH.
has() {
  command -v "$1" >/dev/null 2>&1
}

# Prints this machine as release files name it, such as linux-amd64.
platform() {
  case $(uname -s) in
    MINGW* | MSYS* | CYGWIN*) printf windows ;;
    *) uname -s | tr -d '\n' | tr '[:upper:]' '[:lower:]' ;;
  esac
  case $(uname -m) in
    x86_64) echo -amd64 ;;
    aarch64) echo -arm64 ;;
    *) echo "-$(uname -m)" ;;
  esac
}

# download URL FILE
download() {
  if has curl; then
    curl --fail --silent --show-error --location --connect-timeout 20 --output "$2" --url "$1"
  elif has wget; then
    wget -q -T 20 -O "$2" -- "$1"
  else
    echo 'A download needs curl or wget, and neither is installed.' >&2
    return 1
  fi
}

# sha256 FILE: prints its checksum.
sha256() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# listed_checksum NAME LIST: prints the checksum of NAME from a file in sha256sum's format.
# Dropping all but plain text also reads a list made on Windows, in UTF-16 or with CRLF.
listed_checksum() {
  LC_ALL=C tr -cd '\n -~' <"$2" | awk -v name="$1" '$2 == name || $2 == "*" name { print $1; exit }'
}

# verify FILE CHECKSUM: stops the script unless they agree.
verify() {
  [ -n "$2" ] || die "no checksum is published for ${1##*/}, so it was not installed"
  [ "$(sha256 "$1")" = "$2" ] ||
    die "${1##*/} does not match its checksum, so it was not installed: expected $2, got $(sha256 "$1")"
}
