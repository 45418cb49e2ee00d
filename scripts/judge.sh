#!/usr/bin/env bash
# Installs or updates the judge: conda-forge's newest SPIRV-Tools and glslang, in a folder of the
# user's. The build links them from there unless the system's are as new.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."

judge=$(realpath -m -- "${SPVHUNT_JUDGE:-${XDG_DATA_HOME:-$HOME/.local/share}/spvhunt/judge}")
fail() {
    printf 'judge: %s\n' "$*" >&2
    exit 2
}
[[ ! -e $judge || -f $judge/version ]] || fail "$judge is in the way; move it, or set SPVHUNT_JUDGE"
conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "a current SPIRV-Tools comes from conda-forge, which needs micromamba, mamba or conda"

mkdir -p -- "${judge%/*}"
work=$(mktemp -d "$judge.XXXXXX")
trap 'rm -rf -- "$work"' EXIT
"$conda" create -y -q -p "$work/conda" --override-channels -c conda-forge spirv-tools glslang patchelf >&2 ||
    fail "conda could not install spirv-tools and glslang"

# Conda's C++ library comes along only if the system's is too old, since drivers would get it too.
mkdir -p "$work"/new/{bin,include,lib}
cp -a "$work"/conda/bin/{spirv-*,glslang*,patchelf} "$work/new/bin"
cp -a "$work"/conda/include/glslang "$work/new/include"
cp -a "$work"/conda/lib/lib{SPIRV,glslang}* "$work/new/lib"
runs() { "$work/new/bin/glslang" --version &>/dev/null; }
runs || cp -a "$work"/conda/lib/lib{stdc++,gcc_s}.so.* "$work/new/lib"

# A library whose name is its path is found by whatever links it, with no flags and no variables.
for link in "$work"/new/lib/lib{SPIRV,glslang}*.so; do
    "$work/conda/bin/patchelf" --set-soname "$judge/lib/${link##*/}" "$(realpath "$link")"
done
runs || fail "conda-forge's glslang does not run on this machine"
sed -n 's/^Version: //p' "$work/conda/lib/pkgconfig/SPIRV-Tools.pc" >"$work/new/version"

[[ ! -e $judge ]] || mv -- "$judge" "$work/old"
mv -- "$work/new" "$judge"
# Cargo cannot watch for a folder that was not there at the last build.
touch corpus/case/build.rs
printf 'judge: SPIRV-Tools %s is in %s\n' "$(<"$judge/version")" "$judge" >&2
