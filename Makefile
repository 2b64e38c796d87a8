VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PREFIX ?= /usr/local
LINTER := bin/golangci-lint
LINTER_VERSION := 2.12.2
NFPM := bin/nfpm

# With one set of flags, the build, the tests and the linter share what Go has compiled.
export GOFLAGS += -trimpath

.PHONY: help setup build run install package test race lint bench clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: ## Install what is missing of PostgreSQL, libxml2-dev and pkg-config
	@scripts/setup

build: setup ## Build bin/dimp
	go build -ldflags '-X main.version=$(VERSION)' -o bin/dimp ./cmd/dimp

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
	go test -vet=off ./...

race: setup ## Run the concurrent packages under the race detector
	go test -vet=off -race ./internal/appliance/jobs ./internal/console/web ./internal/files ./internal/fleet ./internal/links/rib ./internal/transfer
	go test -vet=off -race ./dimp -run 'Tills|Stopped|SecondImport|Cancel|OnlyTheTouched|RowsThatMove|Damaged'

bench: build ## Measure imports beside a baseline, and redraw the chart (about 10 minutes)
	@scripts/setup bench
	go run ./bench -chart docs/performance.svg

lint: setup $(LINTER) ## Type-check and lint all code
	go build ./...
	go vet ./...
	$(LINTER) run

# Compiling the linter takes minutes, so it comes ready made where micromamba can fetch it.
$(LINTER):
	if command -v micromamba >/dev/null && micromamba create -qy -p '$(CURDIR)/bin/linter' -c conda-forge golangci-lint=$(LINTER_VERSION); then \
		ln -sf linter/bin/golangci-lint $(LINTER); \
	else \
		GOBIN='$(CURDIR)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION); \
	fi

clean: ## Remove what was built
	rm -rf bin dist
