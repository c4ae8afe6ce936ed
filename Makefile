WASM := wasm32-unknown-unknown
INSTALLED := node_modules/.package-lock.json
BASELINE := crates/trials/baseline

# Many tests wait, so more run at once than there are cores.
NEXTEST = cargo nextest run --locked --workspace --test-threads $$(($$(getconf _NPROCESSORS_ONLN) + 1))
export PATH := $(PATH):$(CURDIR)/target/tools/bin

.PHONY: run dist quick test test-build lint lint-other test-model test-rust test-browser bench chaos chaos-mutants advisories release build-tools test-tools system-tools

# Builds Belfry and serves the demo.
run: build-tools
	cargo run --locked -p belfry -- serve --demo

dist: build-tools
	cargo build --locked --release -p belfry
	scripts/dist

# The Rust tests on SQLite, without the screens and the binary.
quick:
	@scripts/install-tools quick
	$(NEXTEST) --cargo-profile quick --exclude app --exclude belfry --exclude frontend --exclude trials \
		-E 'not test(/::postgres$$/)'

# The tools are downloaded while the tests compile, and clippy compiles them.
test: export RUSTC_WORKSPACE_WRAPPER := $(CURDIR)/scripts/compile-with-clippy
test: build-tools
	$(MAKE) -j2 test-tools test-build
	$(MAKE) lint-other test-model test-rust test-browser

test-build:
	MAKEFLAGS= cargo test --locked --workspace --no-run

lint: lint-other
	cargo clippy --locked --workspace --lib --bins --tests -- -D warnings
	cargo clippy --locked -p frontend --target $(WASM) --profile wasm-dev --target-dir target/wasm -- -D warnings

lint-other: test-tools
	cargo fmt --all --check
	cargo deny --locked --log-level error check licenses bans sources
	scripts/lint-python
	shellcheck $$(grep -l '^#!/bin/sh' .ci/* scripts/* docs/examples/*)
	javac -Xlint:all -Werror -d target/java docs/examples/*.java
	npm --prefix end2end run lint

test-model: test-tools
	scripts/check-model

# On SQLite, and on a PostgreSQL that the tests start for themselves.
test-rust: test-tools
	$(NEXTEST)

# With --workspace it shares the libraries that the Rust tests built.
test-browser: test-tools
	cargo build --locked --workspace --bins
	npm --prefix end2end test
	THROUGH=nginx npm --prefix end2end test -- --grep "two tabs and a bell|claim gives roles"

# ARGS chooses workloads and databases: make bench ARGS="events --database postgres"
bench: release $(BASELINE)/$(INSTALLED)
	target/release/trials bench $(ARGS)

# ARGS chooses seeds and databases: make chaos ARGS="--first 7 --seeds 1 --database postgres"
chaos: release system-tools
	target/release/trials chaos $(ARGS)

chaos-mutants: build-tools system-tools
	scripts/chaos-mutants

# It fetches the RustSec database, so it is not part of `make test`.
advisories: system-tools
	cargo deny --locked check advisories

release: build-tools
	cargo build --locked --release -p belfry -p trials

build-tools:
	@scripts/install-tools build

test-tools: build-tools end2end/$(INSTALLED) $(BASELINE)/$(INSTALLED) crates/testkit/clients/$(INSTALLED)
	@scripts/python-tools

%/$(INSTALLED): %/package-lock.json | system-tools
	npm --prefix $* ci

system-tools:
	@scripts/install-tools test
