#!/bin/sh
# Times tofu plan with the provider, against the fake Rancher. Given the path of a
# terraform-provider-rancher2 binary, it times that too, alternately on the same clusters.
#
# usage: [RUNS=7] [SIZE=1x100] hack/bench-provider.sh [RANCHER2_BINARY]
set -eu

peer=
if [ $# -gt 0 ]; then
  if [ ! -f "$1" ] || [ ! -x "$1" ]; then
    echo "bench-provider: $1 is not an executable file" >&2
    exit 2
  fi
  peer=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
fi

cd "$(dirname "$0")/.."
hack/install-tools.sh
go -C test/e2e test ./provider -run '^$' -bench "BenchmarkPlan/^${SIZE:-.*}\$" -benchtime "${RUNS:-7}x" -timeout 1h -rancher2 "$peer"
