#!/usr/bin/env bash
# Usage: current.sh [DIR]
# Unpacks Debian unstable's Mesa, SPIRV-Tools, SPIRV-Cross, glslang, LLVM and SwiftShader in
# DIR/current, and writes DIR/current.toml. It needs no root, and writes nothing outside DIR.
#
#   SYMBOLS=1         also gets Mesa's debug symbols
#   SPVHUNT_MIRROR    a Debian mirror, in place of the machine's own
#   SPVHUNT_KEYRING   Debian's archive keys, if they are not in their usual place
set -euo pipefail

say() { printf 'current: %s\n' "$*" >&2; }
fail() {
    say "$@"
    exit 2
}

readonly PACKAGES=(mesa-vulkan-drivers mesa-drm-shim vulkan-validationlayers spirv-tools spirv-cross glslang-tools)
# Of this package only SwiftShader is wanted, which needs none of the package's dependencies.
readonly BROWSER=chromium-common
readonly KEYRING=${SPVHUNT_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}
readonly LIBRARIES=usr/lib/x86_64-linux-gnu

for program in apt-get apt-cache dpkg-deb; do
    command -v "$program" >/dev/null ||
        fail "$program is missing. Install apt, dpkg and Debian's archive keys, which leave the system's own packages alone:
  Fedora: dnf install apt dpkg debian-keyring
  Arch:   pacman -S apt dpkg debian-archive-keyring
Or build Mesa with -Dtools=drm-shim, and name it in spvhunt.toml: see docs/subjects.md."
done
[[ -r $KEYRING ]] ||
    fail "there is no $KEYRING to check signatures with; install debian-archive-keyring, or set SPVHUNT_KEYRING"

out=$(realpath -m -- "${1:-$(dirname -- "$0")/../target}")
home=$out/current
mkdir -p "$home"/{apt/{lists/partial,keys,none},debs}
exec {lock}>"$home/lock"
flock "$lock"

# The machine's apt settings give the proxy. All that would touch the system or trust more is undone.
configure_apt() {
    local mirror=${SPVHUNT_MIRROR:-}
    [[ $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mirror=${mirror:-https://deb.debian.org/debian}
    cp -- "$KEYRING" "$home/apt/keys/debian.gpg"
    : >"$home/apt/status"
    {
        echo "deb $mirror sid main"
        [[ -z ${SYMBOLS:-} ]] || echo "deb ${mirror%/}-debug sid-debug main"
    } >"$home/apt/sources.list"
    cat >"$home/apt/apt.conf" <<EOF
#clear APT::Update;
#clear APT::Default-Release;
#clear APT::Architectures;
#clear DPkg;
#clear Acquire::IndexTargets;
Acquire::IndexTargets::deb::Packages {
    MetaKey "\$(COMPONENT)/binary-\$(ARCHITECTURE)/Packages";
    ShortDescription "Packages";
    Description "\$(RELEASE) Packages";
    Optional "false";
};
APT::Architecture "amd64";
APT::Get::AllowUnauthenticated "false";
APT::Sandbox::User "$(id -un)";
Acquire::AllowInsecureRepositories "false";
Dir::Cache "$home/apt";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Log "$home/apt";
Dir::State "$home/apt";
Dir::State::lists "$home/apt/lists";
Dir::State::status "$home/apt/status";
Dir::Etc::sourcelist "$home/apt/sources.list";
Dir::Etc::trusted "$home/apt/none/trusted.gpg";
Dir::Etc::preferences "/dev/null";
Dir::Etc::sourceparts "$home/apt/none";
Dir::Etc::trustedparts "$home/apt/keys";
Dir::Etc::preferencesparts "$home/apt/none";
EOF
}
get() { apt-get -c "$home/apt/apt.conf" "$@"; }

# Usage: unpack ROOT FILE...
unpack() {
    local root=$1 file
    shift
    for file in "$@"; do
        if [[ $file == "$BROWSER"_* ]]; then
            dpkg-deb --fsys-tarfile "$home/debs/$file" | tar -x -C "$root" --wildcards '*swiftshader*' ||
                say "$BROWSER has no SwiftShader"
        else
            dpkg-deb -x "$home/debs/$file" "$root"
        fi
    done
}

# Standard input replaces a file in one step, so that an interruption leaves the old one or the new.
# Usage: replace FILE MODE
replace() {
    cat >"$1.new"
    chmod "$2" "$1.new"
    mv -f -- "$1.new" "$1"
}

# These programs need their own C library, so each gets a script that starts it through its loader.
# Usage: wrap PATH-IN-ROOT
wrap() {
    replace "$home/bin/${1##*/}" 755 <<EOF
#!/bin/sh
root=\${0%/*}/../root
exec "\$root/$LIBRARIES/ld-linux-x86-64.so.2" --library-path "\$root/$LIBRARIES" "\$root/$1" "\$@"
EOF
}

configure_apt
get update -qq --error-on=any ||
    fail "cannot get a signed list of Debian unstable's packages. If a key is missing, update debian-archive-keyring."
llvm=$(apt-cache -c "$home/apt/apt.conf" pkgnames llvm- | grep -xE 'llvm-[0-9]+' | sort -V | tail -n 1)
needed=$(get install --simulate --no-install-recommends "${PACKAGES[@]}" "$llvm" ${SYMBOLS:+mesa-vulkan-drivers-dbgsym}) ||
    fail "Debian unstable's packages cannot be installed together today: $needed"
mapfile -t packages < <(awk '$1 == "Inst" { print $2 }' <<<"$needed")
packages+=("$BROWSER")
# Apt leaves out what lies in the working folder already, so it is asked from an empty one.
mapfile -t files < <(cd "$home/apt/none" && get download --print-uris "${packages[@]}" | cut -d' ' -f2 | sort)
((${#files[@]} == ${#packages[@]})) || fail "apt cannot find every package"

root=root-$(printf '%s\n' "${files[@]}" | sha256sum | cut -c-12)
if [[ $(readlink "$home/root") != "$root" || ! -d $home/$root ]]; then
    say "getting ${#files[@]} packages"
    # Apt checks each file against the signed list, even one that an earlier run left.
    (cd "$home/debs" && get download -qq "${packages[@]}") || fail "cannot download the packages"
    rm -rf -- "${home:?}/$root"
    mkdir "$home/$root"
    unpack "$home/$root" "${files[@]}"
    ln -sfn "$root" "$home/root"
fi
for old in "$home"/root-* "$home"/debs/*; do
    [[ " $root ${files[*]} " == *" ${old##*/} "* ]] || rm -rf -- "$old"
done

mkdir -p "$home/bin"
for program in usr/bin/{spirv-{as,cross,dis,opt,reduce,val},glslang,glslangValidator} "usr/lib/$llvm/bin/"{llc,llvm-reduce}; do
    wrap "$program"
done
{
    echo '# Written by `make current`, which replaces it.'
    for subject in lavapipe radv radv-llvm nvk turnip honeykrisp vulkan; do
        printf '\n[subject.%s]\nroot = "current/root"\n' "$subject"
    done
    for subject in spirv-opt llc spirv-cross; do
        printf '\n[subject.%s]\nprogram = "current/bin/%s"\n' "$subject" "$subject"
    done
    # Debian's build does not know its release, so its package's version stands in, without the old date.
    package=$(dpkg-deb --field "$home"/debs/spirv-cross_*.deb Version)
    printf 'version = "%s"\n' "${package#2021.01.15+}"
    manifest=current/root/usr/lib/chromium/vk_swiftshader_icd.json
    if [[ -f $out/$manifest ]]; then
        printf '\n[subject.swiftshader]\nkind = "vulkan"\nroot = "current/root"\nmanifest = "%s"\n' "$manifest"
    fi
} | replace "$out/current.toml" 644
say "ready. Try: spvhunt doctor --config $(realpath --relative-base=. "$out/current.toml")"
