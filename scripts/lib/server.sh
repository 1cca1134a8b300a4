# shellcheck shell=bash
# What the scripts that drive the REST server share. Source it from the root of the repository.

# shellcheck source=scripts/lib/build.sh
source scripts/lib/build.sh

# Serves on a free loopback port until the script ends. Sets $url, $server and $scratch.
start_server() {
  scratch=$(mktemp -d)
  touch "$scratch/server.log"
  "$bin/capi-check-server" --listen 127.0.0.1:0 2>>"$scratch/server.log" &
  server=$!
  trap 'kill "$server" 2>/dev/null && wait "$server"; rm -rf "$scratch"' EXIT
  until url=$(grep -o -m 1 'http://127.0.0.1:[0-9]*' "$scratch/server.log"); do
    if ! kill -0 "$server" 2>/dev/null; then
      cat "$scratch/server.log" >&2
      exit 2
    fi
    sleep 0.1
  done
  export url
}
