#!/usr/bin/env bash
# Installs what is missing, and writes to target/setup.env what a build then needs.
# LLVM comes from apt, else from conda-forge in a folder of the user's, else the build goes without.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."

readonly BUILD_PACKAGES=(g++ pkg-config spirv-tools)
readonly LLVM_PACKAGES=(llvm-22 llvm-22-dev libpolly-22-dev)
readonly SUBJECT_PACKAGES=(glslang-dev glslang-tools spirv-cross libvulkan1 mesa-vulkan-drivers vulkan-validationlayers)
readonly PREFIX=${SPVHUNT_PREFIX:-${XDG_DATA_HOME:-$HOME/.local/share}/spvhunt/conda}
readonly JUDGE=${SPVHUNT_JUDGE:-${XDG_DATA_HOME:-$HOME/.local/share}/spvhunt/judge}

say() { printf 'setup: %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

llvm_config() {
    local program
    for program in "${LLVM_SYS_221_PREFIX:-/nonexistent}/bin/llvm-config" llvm-config-22 llvm-config; do
        if [[ $("$program" --version 2>/dev/null) == 22.* && -d $("$program" --includedir)/llvm-c ]]; then
            echo "$program"
            return
        fi
    done
    return 1
}
has_llvm() { llvm_config >/dev/null; }

install_with_apt() {
    has apt-get || return 0
    local package missing=() available=() root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! has sudo || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
            say "no sudo, so apt cannot install ${missing[*]}"
            return 0
        fi
        root=(sudo)
    fi
    "${root[@]}" apt-get update -qq || say "apt-get update failed; using the lists as they are"
    for package in "${missing[@]}"; do
        if apt-get install --simulate "$package" &>/dev/null; then
            available+=("$package")
        else
            say "apt has no $package"
        fi
    done
    ((${#available[@]})) || return 0
    say "installing ${available[*]}"
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${available[@]}" >/dev/null || say "apt could not install them"
}

install_llvm_with_conda() {
    local conda action=create
    if has_llvm || [[ -x $PREFIX/bin/llvm-config ]]; then
        return
    fi
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 0
    [[ ! -d $PREFIX/conda-meta ]] || action=install
    say "installing LLVM 22 from conda-forge in $PREFIX"
    "$conda" "$action" -y -q -p "$PREFIX" --override-channels -c conda-forge llvmdev=22 >&2 ||
        say "conda could not install it"
}

# Exports a variable here and in the build.
provide() {
    export "$1=$2"
    printf 'export %s=%q\n' "$1" "$2" >>target/setup.env
}

has cargo || { say "Rust is missing: see https://rustup.rs"; exit 2; }
wanted=("${BUILD_PACKAGES[@]}" "${SUBJECT_PACKAGES[@]}")
has_llvm || wanted+=("${LLVM_PACKAGES[@]}")
# Arguments name further packages, which only the tests need.
install_with_apt "${wanted[@]}" "$@"
install_llvm_with_conda
if [[ ! -f $JUDGE/version ]] && ! scripts/judge.sh; then
    version=$(pkg-config --modversion SPIRV-Tools 2>/dev/null) ||
        { say "SPIRV-Tools is missing: install spirv-tools and pkg-config, or micromamba"; exit 2; }
    say "linking the system's SPIRV-Tools $version, which refuses what SPIR-V has gained since"
fi

mkdir -p target
: >target/setup.env
if ! has_llvm && [[ -d $PREFIX/conda-meta ]]; then
    provide LLVM_SYS_221_PREFIX "$PREFIX"
    provide PATH "$PATH:$PREFIX/bin"
    provide RUSTFLAGS "${RUSTFLAGS:-} -C link-arg=-Wl,-rpath,$PREFIX/lib"
fi
# Its programs come last, for a machine that has none of its own.
[[ ! -f $JUDGE/version ]] || provide PATH "$PATH:$JUDGE/bin"
if has_llvm; then
    provide FEATURE_FLAGS ""
else
    provide FEATURE_FLAGS --no-default-features
    say "building without LLVM, so our compiler generates and runs no code."
    say "For that, install ${LLVM_PACKAGES[*]} (https://apt.llvm.org) or micromamba, and run this again."
fi

if ! cargo fuzz --version &>/dev/null; then
    say "installing cargo-fuzz"
    cargo install --quiet --locked --debug cargo-fuzz || say "cargo-fuzz did not install; only fuzz/ needs it"
fi
