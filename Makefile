.DEFAULT_GOAL := help
.PHONY: help build demo test examples browser lint bench conformance chaos dist clean

help: ## List these targets. ARGS="..." passes flags to test, bench, conformance and chaos
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/mongocdc
	go build -o bin/mongocdc ./cmd/mongocdc

demo: ## Run mongocdc on a sample shop and print its events, until Ctrl-C
	@scripts/mongodb >/dev/null
	@go build -o .tools/bin/demo ./test/demo
	@exec .tools/bin/demo

# Without -count=1, a cached result would outlive a change to the binary that the end-to-end tests run.
test: ## Run the unit and end-to-end tests
	@scripts/mongodb >/dev/null
	go test -count=1 -timeout 20m $(ARGS) ./... ./test/...

examples: ## Run the Python and Node subscribers (needs pip and npm)
	@scripts/mongodb >/dev/null
	go test -count=1 -tags examples -run 'Test(Python|Node)Example' ./test/e2e/subscribing

browser: ## Drive the console in headless Chromium (needs chromium on the PATH)
	@scripts/mongodb >/dev/null
	go test -count=1 -tags browser -run Browser ./test/e2e/console

lint: ## Run gofmt, go vet and golangci-lint
	scripts/lint

bench: ## Measure speed beside Debezium and the bare driver (needs Java 17 and Maven)
	go run ./test/bench $(ARGS)

conformance: ## Compare events with Debezium's (needs Java 17 and Maven)
	go test -count=1 -timeout 30m -tags conformance $(ARGS) ./test/debezium ./test/conformance

chaos: ## Check delivery under random crashes and network faults
	go run ./test/chaos $(ARGS)

dist: ## Build release archives in dist/. VERSION=1.2.3 overrides the git tag
	scripts/dist $(VERSION)

clean: ## Remove what was built or installed here
	rm -rf bin dist .tools test/debezium/target
