FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
# Ubuntu 24.04 has no LLVM 22, so the set-up script takes it from conda-forge.
RUN curl -Ls https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C /usr/local bin/micromamba
COPY . $SRC/spvhunt
WORKDIR $SRC/spvhunt
RUN scripts/setup.sh
COPY .clusterfuzzlite/build.sh $SRC/
