SHELL := bash
# Options for `make hunt`, as in: make hunt HUNT='--subject lavapipe --time 600'
HUNT ?= --time 60
WITH_SETUP := . target/setup.env &&
RELEASED := case checker compiler corpus fuzz generator reducer reference spirv triage

.PHONY: hunt current test setup lint compat

hunt: setup
	@$(WITH_SETUP) cargo run --release --locked $$FEATURE_FLAGS -- fuzz $(HUNT)

current:
	@scripts/current.sh

# Keeping track of what to reuse slows a first build.
test: export CARGO_INCREMENTAL ?= 0
test: TEST_PACKAGES := chromium
test: setup
	$(WITH_SETUP) cargo test --workspace --locked $$FEATURE_FLAGS

lint: setup
	cargo fmt --check
	$(WITH_SETUP) cargo clippy --workspace --all-targets --locked $$FEATURE_FLAGS -- -D warnings

# No public item of the first release may go or change. One build folder serves all the crates.
compat: export CARGO_BUILD_BUILD_DIR := $(CURDIR)/target/compat
compat: setup
	cargo semver-checks --version &>/dev/null || cargo install --locked cargo-semver-checks
	$(WITH_SETUP) cargo semver-checks $(RELEASED:%=-p spvhunt-%) --baseline-rev ee76478 --release-type minor

setup:
	@scripts/setup.sh $(TEST_PACKAGES)
