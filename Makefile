WASM := wasm32-unknown-unknown

.PHONY: run test lint test-rust test-browser bench build-tools test-tools system-tools

# Builds Belfry and serves the demo.
run: build-tools
	cargo run --locked -p belfry -- serve --demo

test: lint test-rust test-browser

lint: test-tools
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked -p frontend --target $(WASM) --profile wasm-dev --target-dir target/wasm -- -D warnings
	scripts/lint-python
	shellcheck $$(grep -l '^#!/bin/sh' .ci/* scripts/*)
	npm --prefix end2end run lint

# On SQLite, and on a PostgreSQL that the tests start for themselves.
test-rust: test-tools
	cargo test --locked --workspace

# With --workspace it shares the libraries that the Rust tests built.
test-browser: test-tools
	cargo build --locked --workspace --bins
	npm --prefix end2end test

# ARGS chooses workloads and databases: make bench ARGS="events --database postgres"
bench: build-tools
	cargo build --locked --release -p belfry -p trials
	target/release/trials bench $(ARGS)

build-tools:
	@scripts/install-tools build

test-tools: build-tools end2end/node_modules/.package-lock.json
	@scripts/python-tools

end2end/node_modules/.package-lock.json: end2end/package-lock.json | system-tools
	npm --prefix end2end ci

system-tools:
	@scripts/install-tools test
