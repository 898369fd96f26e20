#!/bin/sh
# Helm's install and update hook: puts the program in bin/, prebuilt if there is a release for this
# machine, else built with cargo. install.ps1 does the same on Windows.
# docs/install.md lists the settings.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
# shellcheck source=scripts/lib/download.sh
. "$root/scripts/lib/download.sh"
# shellcheck source=scripts/lib/release.sh
. "$root/scripts/lib/release.sh"

version=$(plugin_version "$root")
machine=$(platform)
binary=$(binary_name "$machine")

# Under bin/, so that the last step is a rename and a failed update leaves the old program.
mkdir -p "$root/bin"
scratch=$(mktemp -d "$root/bin/.install.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
staged=$scratch/values-why

# Stages the released program, or sets `reason` and fails. A wrong checksum stops the script.
fetch() {
  reason='HELM_VALUES_WHY_BUILD is set'
  [ -z "${HELM_VALUES_WHY_BUILD:-}" ] || return 1

  reason='neither a git remote nor HELM_VALUES_WHY_REPOSITORY says where releases are'
  project=$(repository "$root")
  [ -n "$project" ] || return 1

  base=$(downloads "$project" "$version")
  archive=$(archive_name "$version" "$machine")
  reason="$base/$archive could not be downloaded"
  download "$base/$archive" "$scratch/$archive" || return 1
  download "$base/checksums.txt" "$scratch/checksums.txt" ||
    die "$base/checksums.txt could not be downloaded, so $archive was not installed"
  verify "$scratch/$archive" "$(listed_checksum "$archive" "$scratch/checksums.txt")"

  reason="the program in $archive does not run on this machine"
  tar -xzf "$scratch/$archive" -C "$scratch" && "$staged/bin/$binary" --version >/dev/null
}

build() {
  cargo=${CARGO:-cargo}
  has "$cargo" || die "there is no prebuilt program ($reason), and no cargo to build one.
Install Rust, then run: sh \"$root/scripts/install.sh\""
  echo "Building with cargo, since $reason. This takes a few minutes."
  rm -rf "$staged"
  # With its folder on PATH, cargo does not advise adding it.
  PATH=$PATH:$staged/bin "$cargo" install --locked --no-track --bin helm-values-why --path "$root" \
    --root "$staged" --profile "${HELM_VALUES_WHY_PROFILE:-release}" ||
    die "cargo could not build the program. Once that is fixed, run: sh \"$root/scripts/install.sh\""
}

# An unpacked release archive has the program and no source.
if [ -f "$root/Cargo.toml" ] || [ ! -x "$root/bin/$binary" ]; then
  fetch || build
  mv -f "$staged/bin/$binary" "$root/bin/$binary"
fi
echo "helm-values-why $version is ready."
if [ -n "${HELM_PLUGIN_DIR:-}" ] && ! has kubectl-values_why; then
  echo "For kubectl values-why, run: \"$root/scripts/install-kubectl\""
fi
