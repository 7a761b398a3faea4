#!/bin/sh
# Builds two static archives for each platform, and their checksums: the CLI with its shell
# completions, and that with the CDK app and the functions, which deploys without Go.
#
# usage: scripts/dist.sh FOLDER [OS/ARCH...]      (VERSION overrides what git says)
set -eu

mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# build PLATFORM PACKAGE FILE
build() {
	CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/} \
		go build -trimpath -ldflags="-s -w -X offtrail/internal/cli.version=$version" -o "$3" "$2"
}

# pack PLATFORM NAME
pack() {
	case $1 in
	windows/*) go run ./scripts/zip "$work/$2" "$out/$2.zip" ;;
	*) tar -C "$work" -czf "$out/$2.tar.gz" "$2" ;;
	esac
}

mkdir "$work/completions"
for shell in bash zsh fish powershell; do
	go run ./cmd/offtrail completion $shell >"$work/completions/offtrail.$(echo $shell | sed s/powershell/ps1/)"
done
go run ./scripts/functions "$work/functions"

rm -f "$out"/offtrail*.tar.gz "$out"/offtrail*.zip
for platform in "$@"; do
	cli=offtrail_${version}_${platform%/*}_${platform#*/}
	deploy=offtrail-deploy_${cli#offtrail_}
	case $platform in
	windows/*) suffix=.exe app=offtrail-cdk.exe ;;
	*) suffix='' app=./offtrail-cdk ;;
	esac
	echo "Building $cli and $deploy" >&2

	mkdir "$work/$cli"
	build "$platform" ./cmd/offtrail "$work/$cli/offtrail$suffix"
	cp -R "$work/completions" LICENSE README.md CHANGELOG.md offtrail.example.yaml events docs "$work/$cli"
	pack "$platform" "$cli"

	mv "$work/$cli" "$work/$deploy"
	build "$platform" ./infra "$work/$deploy/offtrail-cdk$suffix"
	cp -R "$work/functions" "$work/$deploy"
	sed -e "s|go run ./infra|$app|" -e 's|"context": {|&\
    "functions": "functions",|' cdk.json >"$work/$deploy/cdk.json"
	pack "$platform" "$deploy"
	rm -rf "${work:?}/$deploy"
done

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum offtrail*; else shasum -a 256 offtrail*; fi >checksums.txt
