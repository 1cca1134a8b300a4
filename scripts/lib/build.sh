# shellcheck shell=bash
# Source it from the root of the repository.

# build PROFILE: builds with $PROFILE, or else that profile, and sets $bin to the programs' folder.
# Set BIN to use programs that are already built.
build() {
  local profile=${PROFILE:-$1}
  # shellcheck disable=SC2034 # the caller reads it
  bin=${BIN:-${CARGO_TARGET_DIR:-$PWD/target}/${profile/#dev/debug}}
  [[ -n ${BIN:-} ]] || "${CARGO:-cargo}" build --workspace --bins --profile "$profile"
}
