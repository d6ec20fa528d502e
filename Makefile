MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod provider/go.mod test/e2e/go.mod))
UNIT_MODULES := $(filter-out test/e2e,$(MODULES))

# Tests must not use real credentials or contact other hosts.
export AWS_ACCESS_KEY_ID := testing
export AWS_SECRET_ACCESS_KEY := testing
export AWS_EC2_METADATA_DISABLED := true
export CHECKPOINT_DISABLE := 1
# Property tests are deterministic for a seed. 0 selects a random seed.
export RAPID_SEED ?= 1

run_in_modules = for module in $(1); do (cd $$module && $(2)) || exit 1; done

.PHONY: build test race e2e sandbox fuzz vet lint generate verify bench dist check-install install-provider

build:
	go build -o drover ./cmd/drover

test:
	$(call run_in_modules,$(UNIT_MODULES),go test ./...)

race:
	$(call run_in_modules,$(UNIT_MODULES),go test -race ./...)

e2e:
	hack/install-tools.sh
	cd test/e2e && go test -count=1 -timeout 30m ./...

# See docs/sandbox.md. The binary runs from this directory, so that relative paths in the flags work.
SANDBOX_FLAGS ?=
sandbox:
	@echo "Building the sandbox. The first build takes several minutes." >&2
	@go -C test/e2e build -o ../../.tools/sandbox ./cmd/sandbox
	@exec .tools/sandbox --env-file .tools/sandbox.env $(SANDBOX_FLAGS)

fuzz:
	hack/fuzz.sh

vet:
	$(call run_in_modules,$(MODULES),go vet ./...)

lint:
	hack/lint.sh $(MODULES)

generate:
	go run ./hack/gendocs
	cd provider && go generate ./...

verify:
	$(call run_in_modules,$(MODULES),go mod tidy -diff)
	go test ./hack/gendocs
	cd provider && go test ./internal/provider -run TestDocsAreCurrent

bench:
	hack/bench.sh

dist:
	hack/dist.sh

check-install:
	hack/check-install.sh

install-provider:
	hack/install-provider.sh
