SHELL := bash
# Options for `make hunt`, as in: make hunt HUNT='--subject lavapipe --time 600'
HUNT ?= --time 60
WITH_SETUP := . target/setup.env &&

.PHONY: hunt test setup lint

hunt: setup
	@$(WITH_SETUP) cargo run --release --locked $$FEATURE_FLAGS -- fuzz $(HUNT)

test: setup
	$(WITH_SETUP) cargo test --workspace --locked $$FEATURE_FLAGS

lint: setup
	cargo fmt --check
	$(WITH_SETUP) cargo clippy --workspace --all-targets --locked $$FEATURE_FLAGS -- -D warnings

setup:
	@scripts/setup.sh
