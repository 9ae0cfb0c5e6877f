SHELL := bash
PYTHON ?= python3
# FLOORS=1 installs the oldest versions that pyproject.toml allows, in an environment of their own.
VENV := $(if $(FLOORS),build/floors,.venv)
PINS := $(if $(FLOORS),build/floors.txt,constraints.txt)
BIN := $(VENV)/bin
PYTEST = $(BIN)/pytest -n 2 --dist loadfile $(TESTS)
# The extras that the tests import. Without Java or a server, the tests that need it skip.
TEST_EXTRAS := all,test,benchmark

OLDER_SPARKS := build/spark-3.5.10 build/spark-4.0.5

.PHONY: demo test test-all test-bounds older-sparks lint benchmark constraints signatures

SHOP = examples/clicks.csv --catalog examples/catalog.csv --parent model --only in_stock=yes
RULES = --boost brand=Acme:1.5 --max-per brand=4 --similar-by product --backfill --category category

demo: $(VENV)/.has-base
	$(BIN)/footfall also-viewed examples/clicks.csv --top 3
	@echo "With rules, a jersey's sizes share one list, and the new tunnel tent gets one:"
	$(BIN)/footfall also-viewed $(SHOP) $(RULES) --top 3 -q | grep -E '^(Cycling jersey|Tunnel tent)'
	$(BIN)/footfall popular $(SHOP) --per brand --top 2 -q
	$(BIN)/footfall also-viewed $(SHOP) $(RULES) --top 9 -q -o build/lists.parquet
	$(BIN)/footfall report build/lists.parquet --catalog examples/catalog.csv -o build/report.html
	$(BIN)/footfall index examples/catalog.csv --id product --text product --keep price -q -o build/search
	@echo 'For a shop page with a cart and a search box, run this and open examples/shop.html:'
	@echo '  $(BIN)/footfall serve build/lists.parquet build/search --catalog examples/catalog.csv --parent model --only in_stock=yes --show price --allow-origin null'

test: $(VENV)/.has-test
	$(PYTEST) -m 'not slow'

test-all: test test-bounds
	$(PYTEST) -m slow

# The tests that reach compiled code, with every index and pointer checked.
test-bounds: $(VENV)/.has-test
	FOOTFALL_CHECK_BOUNDS=1 $(PYTEST) -m 'not service' -k 'not test_stacks and not every_pair' \
		tests/arrays/test_arrays.py tests/arrays/test_taking.py tests/reading tests/writing/test_splits.py \
		tests/jobs/top tests/jobs/*/test_definition.py tests/jobs/enrich/test_matching.py \
		tests/lists tests/site/serve/test_related.py \
		tests/views/test_visits.py tests/jobs/also_viewed/test_{scores,explain,pairs,instants}.py

# For tests/engines/spark/test_versions.py. Each folder holds PySpark alone, without its libraries.
older-sparks: $(OLDER_SPARKS)

build/spark-%: | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check --no-deps --target $@ pyspark==$*

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.has-benchmark
	$(BIN)/python -m benchmarks $(BENCHMARKS)

# Lists the types that the tests call compiled functions with, for `footfall compile`.
signatures: $(VENV)/.has-test
	PYTHONPATH=. $(PYTEST) -m 'not slow' -p tests.support.signatures

# Pins today's newest versions of everything, for the targets above.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install -q '.[$(TEST_EXTRAS),lint]'
	build/pins/bin/pip freeze --exclude footfall > constraints.txt

build/floors.txt: pyproject.toml
	@mkdir -p build
	grep -oE '"[a-z0-9_-]+(\[[a-z,]+\])?>=[0-9.]+' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-base: EXTRAS := [serve]
$(VENV)/.has-test: EXTRAS := [$(TEST_EXTRAS)]
$(VENV)/.has-lint: EXTRAS := [$(TEST_EXTRAS),lint]
$(VENV)/.has-benchmark: EXTRAS := [all,benchmark]
$(VENV)/.has-%: pyproject.toml $(PINS) | $(BIN)/pip
	@echo 'Installing Footfall$(EXTRAS) in $(VENV)'
	@$(BIN)/pip install -q --disable-pip-version-check -c $(PINS) -e '.$(EXTRAS)'
	@touch $@
