TARGET := $(or $(CARGO_TARGET_DIR),target)
EXPERIMENT ?= experiments/forest.toml

.PHONY: run test test-corpus setup setup-node lint

# Measures EXPERIMENT. Flags go in ARGS, as in: make run ARGS=--quick
run:
	@scripts/setup compiler
	cargo build --locked --release
	@scripts/setup adapter $(TARGET)/release/harness
	$(TARGET)/release/harness run $(EXPERIMENT) $(ARGS)

test: setup
	@scripts/setup tool pgrep procps
	cargo test --locked

# Needs HARNESS_CORPUS: see docs/architecture.md.
test-corpus: setup setup-node
	@scripts/setup tool chromium chromium
	cargo test --locked --tests -- --ignored

setup-node:
	@scripts/setup tool npm npm
	cd engines/three && npm ci --silent

setup:
	@scripts/setup compiler
	cargo test --locked --no-run
	@scripts/setup adapter $(TARGET)/debug/harness

lint: setup-node
	@scripts/setup compiler
	@scripts/setup tool shellcheck shellcheck
	cargo fmt --check
	cargo fmt --check --manifest-path engines/bevy/Cargo.toml
	cargo clippy --locked --all-targets -- --deny warnings
	cd engines/three && npm run --silent lint
	shellcheck -x .ci/run scripts/* tests/*.sh
	@scripts/setup actionlint $(TARGET)/tools
	PATH="$$PATH:$(TARGET)/tools/bin" actionlint .github/workflows/*.yml docs/examples/*.yml
