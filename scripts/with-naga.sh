#!/bin/sh
# Builds spvhunt, without LLVM, against a checkout of naga or of wgpu.
set -eu

fail() {
    printf 'with-naga.sh: %s\n' "$1" >&2
    exit 2
}

any_version=false
action=build
while [ $# -gt 1 ]; do
    case $1 in
        --any-version) any_version=true ;;
        --check) action=check ;;
        *) break ;;
    esac
    shift
done
[ $# -eq 1 ] && [ -d "$1" ] || fail 'usage: with-naga.sh [--any-version] [--check] CHECKOUT'

naga=$(cd -- "$1" && pwd -P)
[ -f "$naga/naga/Cargo.toml" ] && naga=$naga/naga
version=$(cargo read-manifest --manifest-path "$naga/Cargo.toml" |
    sed -n 's/^{"name":"naga","version":"\([^"]*\)".*/\1/p')
[ -n "$version" ] || fail "$naga does not hold the naga crate"
commit=$(git -C "$naga" describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null) ||
    commit='no commit'

# The build runs in a copy, so that the patch never reaches this tree's Cargo.lock.
root=$(cd -- "$(dirname -- "$0")/.." && pwd -P)
build=$root/target/with-naga
rm -rf "$build/source"
mkdir -p "$build/source"
tar -C "$root" --exclude=./target --exclude=./.git -cf - . | tar -C "$build/source" -xf -
cd "$build/source"
if $any_version; then
    sed -i "s/^naga = { version = \"[^\"]*\"/naga = { version = \"=$version\"/" Cargo.toml
fi
quoted=$(printf '%s' "$naga" | sed 's/[\\"]/\\&/g')
printf '\n[patch.crates-io]\nnaga = { path = "%s" }\n' "$quoted" >>Cargo.toml

# Cargo only warns about a patch that it does not use. A locked version outranks an older patch.
uses_checkout() {
    cargo tree --quiet --no-default-features --invert naga --depth 0 | grep -qF "($naga)"
}
uses_checkout || cargo update --quiet naga --precise "$version" 2>/dev/null || true
uses_checkout || fail "cargo would use the bundled naga, not $version at $naga.
If spvhunt asks for another version, try --any-version."

export SPVHUNT_NAGA_VERSION="$version ($naga, $commit)"
cargo "$action" --release --no-default-features --package spvhunt --target-dir "$build"
printf 'naga %s\npath: %s\ncommit: %s\n' "$version" "$naga" "$commit"
[ "$action" = check ] || printf 'program: %s\n' "$build/release/spvhunt"
