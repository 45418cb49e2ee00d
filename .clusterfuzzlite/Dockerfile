FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
# The image pins a nightly that is older than the Rust that we need. Sanitizers need a nightly.
ENV RUSTUP_TOOLCHAIN=nightly-2026-05-20
RUN rustup toolchain install $RUSTUP_TOOLCHAIN --profile minimal --component rust-src
# Ubuntu 24.04 has no LLVM 22, so the set-up script takes it from conda-forge.
RUN curl -Ls https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C /usr/local bin/micromamba
COPY . $SRC/spvhunt
WORKDIR $SRC/spvhunt
RUN scripts/setup.sh
COPY .clusterfuzzlite/build.sh $SRC/
