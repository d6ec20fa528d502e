#!/bin/sh
# Times every feature through every interface, on freshly generated inputs. PARTS selects some of them,
# and RANCHER2 names a terraform-provider-rancher2 binary to time together with the provider.
set -eu
cd "$(dirname "$0")/.."

parts=${PARTS:-library command http apply provider}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/drover" ./cmd/drover

library_part() {
  go test -p 1 -run '^$' -bench . -benchtime "${BENCHTIME:-1s}" ./pkg/...
}

# time_process LABEL ARGUMENTS... prints the median time and the peak memory of a whole process.
time_process() {
  label=$1
  shift
  env time -f %M -o "$work/memory" "$work/drover" "$@" >/dev/null 2>"$work/errors" || {
    cat "$work/errors" >&2
    exit 1
  }
  printf 'exec %s\n' "$work/drover $*" >"$work/run"
  hyperfine --style none --min-runs 3 --max-runs 30 --export-csv "$work/times" ". $work/run" 2>/dev/null
  awk -F, -v label="$label" -v kib="$(cat "$work/memory")" 'NR == 2 { printf "%-44s %9.1f ms %6.0f MiB\n", label, $4 * 1000, kib / 1024 }' "$work/times"
}

command_part() {
  for program in hyperfine time; do
    env "$program" --version >/dev/null 2>&1 || {
      echo "bench: timing whole processes needs hyperfine and GNU time, and $program is missing" >&2
      exit 1
    }
  done
  DROVER_KEEP_INPUTS=$work/in go test ./internal/cli -run '^$' -bench Validate -benchtime 1x >/dev/null
  for input in "$work"/in/*Module "$work"/in/*Format/*/* "$work"/in/*Fleet/*; do
    time_process "validate ${input#"$work"/in/BenchmarkValidate}" validate "$input"/*
  done
  # The operator reads at most 100 groups, so expand and plan reject more.
  for count in 1 10 100; do
    input=$work/in/BenchmarkValidateFormat/yaml/groups=$count
    "$work/drover" expand "$input/spec.yaml" -o json >"$work/live.json" 2>/dev/null
    time_process "expand ${input##*/}" expand "$input/spec.yaml"
    time_process "plan ${input##*/}" plan "$input/spec.yaml" --live "$work/live.json"
  done
  for input in "$work"/in/*Format/rancher/*; do
    time_process "flatten ${input##*/}" flatten "$input/cluster.json"
    time_process "flatten -o hcl ${input##*/}" flatten "$input/cluster.json" -o hcl
  done
  go -C test/e2e test ./cli -run '^$' -bench Fleet -benchtime 5x
  time_process "template diff" template diff shop-web default latest --templates examples/templates.json
  time_process "pool render" pool render examples/pool.yaml
}

http_part() {
  go run ./hack/load -drover "$work/drover"
  go run ./hack/load -drover "$work/drover" -live
}

apply_part() {
  go -C test/e2e test ./apply -run '^$' -bench . -benchtime 2x -timeout 1h
}

provider_part() {
  hack/bench-provider.sh ${RANCHER2:+"$RANCHER2"}
}

for part in $parts; do
  echo "== $part"
  "${part}_part"
done
