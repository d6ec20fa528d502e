#!/bin/sh
# Builds the provider into the directory in which Terraform and OpenTofu look for local providers, or
# into the mirror that PLUGIN_DIR names.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
version=${VERSION:-0.1.0}
version=${version#v}
plugins=${PLUGIN_DIR:-$HOME/.terraform.d/plugins}
platform=$(go env GOOS)_$(go env GOARCH)
binary=terraform-provider-drover_v$version$(go env GOEXE)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

go -C "$root/provider" build -ldflags "-s -w -X main.version=v$version" -o "$stage/$binary" .
for registry in registry.opentofu.org registry.terraform.io; do
  directory=$plugins/$registry/drover/drover/$version/$platform
  mkdir -p "$directory"
  install "$stage/$binary" "$directory"
done
echo "Installed drover/drover $version in $plugins"
