#!/bin/sh
# Installs the programs that test/e2e runs, from conda-forge, into .tools/e2e or the directory that
# DROVER_TOOLS names. Does nothing if they are there.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
prefix=${DROVER_TOOLS:-$root/.tools/e2e}
packages="opentofu=1.11.5 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
  moto=5.1.22 flask=3.1.3 flask-cors=6.0.2 cfn-lint=1.47.1"
programs="tofu kube-apiserver kubectl etcd moto_server cfn-lint"

fail() {
  echo "install-tools: $*" >&2
  exit 1
}

# Prints each program that is absent and each package that is not at its pinned version.
list_missing() {
  for program in $programs; do
    [ -x "$prefix/bin/$program" ] || printf ' %s' "$program"
  done
  for package in $packages; do
    set -- "$prefix/conda-meta/${package%=*}-${package#*=}"-*.json
    [ -f "$1" ] || printf ' %s' "$package"
  done
}

case $prefix in
  /*) ;;
  *) fail "DROVER_TOOLS must be an absolute path, not $prefix" ;;
esac

# conda-forge's launcher imports a module that cfn-lint does not have. This is its declared entry point.
fix_cfn_lint() {
  launcher=$(sed 's/^from cfnlint.__main__ import/from cfnlint.runner import/' "$prefix/bin/cfn-lint")
  printf '%s\n' "$launcher" >"$prefix/bin/cfn-lint"
  "$prefix/bin/cfn-lint" --version >/dev/null || fail "cfn-lint does not start"
}

[ -n "$(list_missing)" ] || exit 0

command -v micromamba >/dev/null ||
  fail "$prefix lacks:$(list_missing). Installing them needs micromamba, which is not on PATH: see https://mamba.readthedocs.io"

# "create" would wipe an environment that is there already.
action=create
[ ! -d "$prefix/conda-meta" ] || action=install

# shellcheck disable=SC2086 # one argument a package
micromamba "$action" --yes --quiet --prefix "$prefix" --channel conda-forge --override-channels $packages ||
  fail "micromamba failed, and $prefix lacks:$(list_missing)"

[ -z "$(list_missing)" ] || fail "after installing, $prefix still lacks:$(list_missing)"
fix_cfn_lint
