PYTHON ?= python3
BIN := .venv/bin
# uv finds the Python of .python-version, or else fetches it. Any python3 can install uv.
UV := .uv/bin/uv
INSTALL := $(UV) pip install -q --python .venv --compile-bytecode
# Where the benchmarks keep their simulated studies between runs. They need 20 GB.
CARDS ?= .benchmarks
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Installs those of the named Debian packages that are missing.
define need
	@missing=$$(for package in $(1); do \
		dpkg-query -W -f='$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; \
	done); \
	[ -z "$$missing" ] || { echo Installing $$missing; $(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; }
endef

# Debian 13 renamed the package.
ZBAR = $$(dpkg-query -W libzbar0t64 >/dev/null 2>&1 && echo libzbar0t64 || echo libzbar0)

.PHONY: demo test test-hardware test-consumers lint docs bench zbar chromium

demo: .venv/run zbar
	$(BIN)/rig demo

# Four at a time even on two cores, since many tests wait. BLAS threads would only spin.
# Bytecode is kept, and so is freed memory, which the next photo would fault in page by page.
test: export OPENBLAS_NUM_THREADS = 1
test: export PYTHONDONTWRITEBYTECODE =
test: export GLIBC_TUNABLES = glibc.malloc.top_pad=0x4000000:glibc.malloc.hugetlb=1
test: .venv/test zbar
	$(call need,chromium-headless-shell fonts-dejavu-core git)
	$(BIN)/python -m compileall -q rig
	$(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder

test-hardware: .venv/test
	$(call need,$(shell cat hardware/debian-packages.txt))
	$(BIN)/pytest -m toolchain tests/hardware

test-consumers: .venv/test .venv/consumers zbar
	$(BIN)/pytest -m consumers tests/release

lint: .venv/test .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict rig training
	$(BIN)/lint-imports

docs: .venv/test
	$(BIN)/python -m tests.docs.generate

bench: .venv/test zbar chromium
	$(BIN)/python -m compileall -q rig  # as an installed copy is
	$(BIN)/python -m tests.benchmarks.verdict
	$(BIN)/python -m tests.benchmarks.station
	$(BIN)/python -m tests.benchmarks.commands $(CARDS)
	$(BIN)/python -m tests.benchmarks.busy $(CARDS)
	$(BIN)/python -m tests.benchmarks.study $(CARDS)

zbar:
	$(call need,$(ZBAR))

chromium:
	$(call need,chromium fonts-dejavu-core git)

# From /, because pyenv refuses to start any Python here unless it has the one of .python-version.
$(UV):
	$(if $(shell cd / && $(PYTHON) -c 'import ensurepip' 2>&1),$(call need,python3-venv))
	cd / && $(PYTHON) -m venv --clear '$(CURDIR)/.uv'
	.uv/bin/pip install -q uv

.venv/python: .python-version | $(UV)
	$(UV) venv -q --clear
	@touch $@

.venv/run: pyproject.toml .venv/python
	$(INSTALL) -e .
	@touch $@

.venv/test .venv/lint .venv/consumers: .venv/%: pyproject.toml .venv/python
	$(INSTALL) -e '.[$*]'
	@touch $@
