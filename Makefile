# Tools are installed into .cache/ on first use. The programs are built once, in release mode.
.PHONY: demo test test-all verify generate image chart dist audit bench

# Train an example on a throwaway cluster, through an eviction. KEEP=1 leaves the cluster up.
demo:
	hack/demo $(if $(KEEP),--keep)

# All of SUITES="verify unit control_plane node release", unless it names fewer.
test:
	hack/test $(SUITES)

# The same, and the slow tests with real frameworks.
test-all:
	hack/test --all $(SUITES)

# Format, lints, and drift of generated files.
verify:
	hack/verify

# Rewrite the chart's CRDs from the types.
generate:
	hack/generate charts/tfjob-operator/files

# Write dist/tfjob-operator.tar, with no container daemon.
image:
	hack/image operator

# Write the packaged chart to dist/.
chart:
	hack/tools helm
	"$${TFJOB_CACHE:-.cache}/bin/helm" package charts/tfjob-operator --destination dist

# Write all that a release holds to dist/.
dist:
	hack/dist

# Check the dependencies for known vulnerabilities. It needs the network.
audit:
	hack/audit

# ARGS goes to the benchmark: try ARGS=--help.
bench:
	hack/tools kubernetes helm
	bash -ec 'source hack/lib.sh; build; build_programs bench; "$$BUILT/bench" $(ARGS)'
