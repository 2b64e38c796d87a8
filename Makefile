VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PREFIX ?= /usr/local
LINTER := bin/golangci-lint
LINTER_VERSION := 2.12.2
NFPM := bin/nfpm

# With one set of flags, the build, the tests and the linter share what Go has compiled.
export GOFLAGS += -trimpath

# lestrrat-go/libxml2 does not build against libxml2 2.15. This is worked out in each recipe, after setup has run.
TAGS = $$(pkg-config --atleast-version=2.15 libxml-2.0 && echo nobinding)

.PHONY: help setup build run install package test test-systems race lint bench clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: ## Install what is missing of PostgreSQL, libxml2-dev and pkg-config
	@scripts/setup

build: setup ## Build bin/dimp
	go build -tags "$(TAGS)" -ldflags '-X main.version=$(VERSION)' -o bin/dimp ./cmd/dimp

run: build ## Import the example bundle into the private cluster
	bin/dimp import examples/first-night

install: build ## Copy bin/dimp to /usr/local/bin, or PREFIX/bin
	install -D bin/dimp $(DESTDIR)$(PREFIX)/bin/dimp

package: build $(NFPM) ## Build dist/dimp_*.deb
	packaging/build '$(VERSION)'

$(NFPM):
	GOBIN='$(CURDIR)/bin' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

test: ## Run the tests, against real PostgreSQL
	@scripts/setup test
	@scripts/setup-test
	go test -vet=off -tags "$(TAGS)" ./...
	@[ -n "$$(scripts/find-browser)" ] || echo "The browser tests did NOT run. Install Chromium or Chrome, but not as a snap."

test-systems: ## Test against PgBouncer, a subscriber, NATS 2.9 and three versions of libxml2; needs micromamba
	@scripts/setup-test systems
	go test -vet=off -tags "systems $(TAGS)" ./internal/systems
	scripts/test-libxml2

race: setup ## Run the concurrent packages under the race detector
	go test -vet=off -tags "$(TAGS)" -race ./internal/appliance/jobs ./internal/console/web ./internal/files ./internal/fleet ./internal/links/rib ./internal/transfer
	go test -vet=off -tags "$(TAGS)" -race ./dimp -run 'Tills|Stopped|SecondImport|Cancel|OnlyTheTouched|RowsThatMove|Damaged'

bench: build ## Measure imports beside a baseline, and redraw the chart (about 10 minutes)
	@scripts/setup bench
	go run -tags "$(TAGS)" ./bench -chart docs/performance.svg

lint: setup $(LINTER) ## Type-check and lint all code
	go build -tags "$(TAGS)" ./...
	go vet -tags "systems $(TAGS)" ./...
	$(LINTER) run --build-tags "systems,$(TAGS)"

# Compiling the linter takes minutes, so it comes ready made where micromamba can fetch it.
$(LINTER):
	if command -v micromamba >/dev/null && micromamba create -qy -p '$(CURDIR)/bin/linter' -c conda-forge golangci-lint=$(LINTER_VERSION); then \
		ln -sf linter/bin/golangci-lint $(LINTER); \
	else \
		GOBIN='$(CURDIR)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION); \
	fi

clean: ## Remove what was built
	rm -rf bin dist
