# A thin front on CMake. Plain `make` only builds; the other targets first install what they need.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

# The inner build runs its own jobs, whichever generator the folder was configured with.
define build
cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) $(1)
MAKEFLAGS=--no-print-directory cmake --build $(BUILD) --parallel $(JOBS)
endef

.PHONY: all demo test lint bench install deb c-api clean
.NOTPARALLEL:

all:
	$(call build)

demo:
	@scripts/install-packages build
	$(call build)
	$(BUILD)/sightline decode demo --calls --function print_number
	$(BUILD)/sightline decode demo --view instructions --last 8
	$(BUILD)/sightline profile demo --inclusive
	$(BUILD)/sightline report demo -o $(BUILD)/report.html
	@echo "Open $(BUILD)/report.html in a browser."

test:
	@scripts/install-packages build test
	$(call build,-DSIGHTLINE_TESTS=ON)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error

lint:
	@scripts/install-packages build test lint
	cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) -DSIGHTLINE_TESTS=ON
	scripts/lint $(BUILD)

# ROWS picks areas or rows: make bench ROWS="core doctor:sound". The sweep runs only if named.
bench:
	@scripts/install-packages build test peer
	$(call build,-DSIGHTLINE_TESTS=ON)
	SIGHTLINE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests python3 -B -m bench $(ROWS)

# DESTDIR reaches CMake through the environment.
install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

deb:
	@scripts/install-packages build deb
	$(call build)
	cd $(BUILD) && cpack

# Only the stand-in for OpenCSD's C API, for any compiler: make c-api CC=aarch64-linux-gnu-gcc
c-api: BUILD = build-$(shell $(CC) -dumpmachine)
c-api:
	$(call build,-DCMAKE_C_COMPILER=$(CC) -DSIGHTLINE_C_API_ONLY=ON)

clean:
	rm -rf $(BUILD)
