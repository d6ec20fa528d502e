#!/bin/sh
# Checks the three installation methods, outside the checkout and with empty Go caches: go install,
# a release archive, and go get with the README's example. It checks the last commit, not the work tree.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/drover/drover
commit=$(git -C "$root" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export GOCACHE="$work/cache" GOMODCACHE="$work/modules" GOBIN="$work/bin" GOFLAGS="-modcacherw -trimpath" CGO_ENABLED=0
# Go asks git for the module, and git is pointed at this repository.
export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$root.insteadOf" GIT_CONFIG_VALUE_0="https://$module"

# expect_output TEXT COMMAND...
expect_output() {
  expected=$1
  shift
  "$@" >"$work/output"
  grep -qF -- "$expected" "$work/output" || {
    echo "check-install: $* did not print $expected" >&2
    exit 1
  }
}

git clone --quiet "file://$root" "$work/clone"
cd "$work"

echo "== go install"
go install "$module/cmd/drover@$commit"
expect_output "kind: EKSClusterConfig" bin/drover expand clone/examples/cluster.yaml

echo "== release archives"
os=$(go env GOOS) arch=$(go env GOARCH)
make -s -C clone dist VERSION=v0.0.1 PLATFORMS="$os/$arch"
(cd clone/dist && shasum -a 256 -c SHA256SUMS)
mkdir archive
tar -C archive -xzf "clone/dist/drover_0.0.1_${os}_$arch.tar.gz"
expect_output "drover version v0.0.1" archive/drover --version
expect_output "kind: EKSClusterConfig" archive/drover expand archive/examples/cluster.yaml

DROVER_TOOLS=${DROVER_TOOLS:-$root/.tools/e2e}
DROVER_TOOLS=$DROVER_TOOLS "$root/hack/install-tools.sh"
example=clone/provider/examples/provider
source=$(sed -n 's/^ *source *= *"\(.*\)"/\1/p' "$example"/*.tf)
mkdir -p "mirror/registry.opentofu.org/$source"
cp clone/dist/terraform-provider-drover_*.zip "mirror/registry.opentofu.org/$source"
CHECKPOINT_DISABLE=1 "$DROVER_TOOLS/bin/tofu" -chdir="$example" init -plugin-dir "$work/mirror" >/dev/null
expect_output drover_eks_cluster env CHECKPOINT_DISABLE=1 "$DROVER_TOOLS/bin/tofu" -chdir="$example" providers schema -json

echo "== go get"
mkdir embedder
cd embedder
# shellcheck disable=SC2016 # Markdown's fences
sed -n '/^```go$/,/^```$/{/^```/d;p;}' ../clone/README.md >main.go
go mod init example.com/embedder
go get "$module/pkg/translate@$commit"
go mod tidy
expect_output "t3.medium 2 5 5" go run .

echo "All three work."
