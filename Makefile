PYTHON ?= python3
VENV ?= .venv
# A folder with Weka's ARFF copies of the three datasets of Belanche (2002) that are not shipped.
EXTERNAL ?= ../shared/external

BIN := $(VENV)/bin
BENCH := $(BIN)/dsnn-bench
UV := $(BIN)/uv --quiet
INSTALL := $(UV) pip install --python $(VENV) --compile-bytecode
# A file's tests stay in one process, so that its fixtures are built once.
PYTEST_OPTIONS := --quiet --numprocesses auto --maxprocesses 4 --dist loadfile
ENV := $(VENV)/.installed
RIVALS := $(VENV)/.rivals
SPHINX := $(VENV)/.sphinx
PUBLIC := build/tables/.written
AUTOGLUON := build/autogluon/.installed

THESIS := pima car cmc house_votes australian
SLIDES := credit_card heart_disease horse_colic solar_flares gene_sequences servo annealing
STUDIES := pilot as_written mlp_rate additions prototypes ablation heart tutorial
UNSHIPPED := mushroom cylinder_bands meta
# These check one part at a time, and train next to nothing.
QUICK_TESTS := $(addprefix tests/,core table similarity learning spec ingest)

# Python would otherwise compile the package again in each of the many processes that start here.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help install $(THESIS) tables verify audit slides benchmark held_out held_out_regression dates_and_text development portfolios race long_race $(STUDIES) reports screenshot error_rates regression_error_rates noise_search decision_rates weighted_rates survival false_alarms bench doc_tables docs site quick test slow lint wheel oldest lock

help: ## Show this list
	@echo "  $(THESIS)"
	@echo "                         Run one dataset of the thesis into build/"
	@awk -F ':.*## ' '/^[a-z_]+:.*## / {printf "  %-22s %s\n", $$1, $$2}' Makefile

$(ENV): pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements/dev.txt uv
	$(INSTALL) --requirement requirements/dev.txt --editable .
	@touch $@

install: $(ENV) ## Build .venv from the pinned requirements

$(RIVALS): $(ENV) requirements/rivals.txt
	$(INSTALL) --requirement requirements/rivals.txt
	@touch $@

$(PUBLIC): $(ENV) requirements/tables.txt benchmarks/public_tables.py benchmarks/date_and_text_tables.py
	$(INSTALL) --no-deps --requirement requirements/tables.txt
	$(BIN)/python -m benchmarks.public_tables
	@touch $@

# A run records its timings, so writing to results/ would change committed files each time.
$(THESIS): $(ENV)
	$(BENCH) run experiments/$@.yaml --out build

tables: $(ENV) ## Run all five, and replace their committed results
	$(BENCH) run $(THESIS:%=experiments/%.yaml)

verify: $(ENV) ## Recompute the README's figures, and compare them with results/
	$(BENCH) verify $(THESIS:%=experiments/%.yaml)
	$(BENCH) verify experiments/benchmark.yaml --models WSNN --datasets heart_disease,servo

audit: $(ENV) ## Test the causes of the figures that do not reproduce
	$(BENCH) run experiments/audit/*.yaml --out results/audit
	@$(MAKE) --no-print-directory doc_tables

slides: $(ENV) ## Compare the Kohonen maps and SVM kernels of Belanche (2002)
	$(BENCH) run $(SLIDES:%=experiments/slides/%.yaml) --out results/slides
	@for name in $(UNSHIPPED); do \
	  spec=experiments/slides/$$name.yaml; copy=$(EXTERNAL)/$$(echo $$name | tr _ .).arff; \
	  if [ -f $$copy ]; then $(BENCH) run $$spec --data $$copy --out results/slides || exit; \
	  elif $(BENCH) check $$spec > /dev/null; then $(BENCH) run $$spec --out results/slides || exit; \
	  else echo "Skipped $$name: there is no $$copy, and OpenML did not supply it."; fi; \
	done
	$(BENCH) report results/slides/slides_* > /dev/null
	@$(MAKE) --no-print-directory doc_tables

benchmark: $(ENV) ## Run the weighted SNN against tuned and default rivals on eleven datasets
	$(BENCH) run experiments/benchmark.yaml
	@$(MAKE) --no-print-directory doc_tables

held_out: $(PUBLIC) ## The same on sixteen tables kept out of its design
	$(BENCH) run benchmarks/held_out.yaml
	$(BIN)/python -m scripts.loss_against_time
	@$(MAKE) --no-print-directory doc_tables

held_out_regression: $(PUBLIC) ## The same for a numeric target, on six tables
	$(BENCH) run benchmarks/held_out_regression.yaml
	$(BIN)/python -m benchmarks.intervals
	$(BIN)/python -m scripts.loss_against_time
	@$(MAKE) --no-print-directory doc_tables

dates_and_text: $(PUBLIC) $(RIVALS) ## The same on tables with dates or text, beside skrub
	$(BENCH) run benchmarks/dates_and_text/*.yaml --out results/dates_and_text
	$(BIN)/python -m benchmarks.noise_columns
	@$(MAKE) --no-print-directory doc_tables

development: $(PUBLIC) ## Try a change to it on further tables, into build/
	$(BENCH) run benchmarks/development*.yaml --out build

portfolios: $(PUBLIC) ## Choose the settings that each model's search tries first
	$(BIN)/python -m benchmarks.portfolios

# AutoGluon needs other versions of our libraries, so it has an environment of its own.
$(AUTOGLUON): $(ENV) requirements/autogluon.txt
	$(UV) venv --clear --python $(VENV) $(@D)
	$(UV) pip install --python $(@D) --compile-bytecode --requirement requirements/autogluon.txt
	@touch $@

race: $(PUBLIC) $(AUTOGLUON) ## Race AutoGluon for a minute on each held-out table
	$(BIN)/python -m benchmarks.race 60
	@$(MAKE) --no-print-directory doc_tables

long_race: $(PUBLIC) $(AUTOGLUON) ## The same for ten minutes, on the five largest
	$(BIN)/python -m benchmarks.race 600 CPS1988 penbased lending_club HealthInsurance Caravan
	@$(MAKE) --no-print-directory doc_tables

$(STUDIES): $(ENV)
	$(BENCH) run experiments/$@.yaml
	@$(MAKE) --no-print-directory doc_tables

pilot: ## Choose, on other datasets, the settings that the thesis leaves open
as_written: ## Run the thesis's SNN, DSNN and MLP trained as it prescribes
mlp_rate: ## Run that MLP at the rate that the pilot cannot tell from its own
additions: ## Measure each of our additions to the thesis's training
prototypes: ## Compare ways to choose prototypes, the RBF network and the perceptron
ablation: ## Measure each item of the thesis's future work
heart: ## Run a small example that measures the columns' importance
tutorial: ## Run the tutorial's spec

reports: $(ENV) ## Make the reports and figures in results/ again from the stored numbers
	for name in $(THESIS) benchmark tutorial; do $(BENCH) report results/$$name > /dev/null || exit; done

screenshot: $(ENV) ## Take the README's picture of the tutorial's report; needs Chromium
	$(BENCH) report results/tutorial > /dev/null
	chromium --headless --hide-scrollbars $$([ "$$(id -u)" = 0 ] && echo --no-sandbox) \
	  --window-size=1120,700 --screenshot=docs/images/report.png results/tutorial/report.html

error_rates: $(ENV) ## Measure the estimate and its tests on generated data; ONLY=Drift picks some
	$(BIN)/python -m scripts.error_rates "$(ONLY)"
	@$(MAKE) --no-print-directory doc_tables

regression_error_rates: $(ENV) ## The same for a numeric target
	$(BIN)/python -m scripts.regression_error_rates
	@$(MAKE) --no-print-directory doc_tables

noise_search: $(ENV) ## Tune and ensemble models on labels of pure noise
	$(BIN)/python -m scripts.noise_search
	@$(MAKE) --no-print-directory doc_tables

decision_rates: $(ENV) ## Measure thresholds and the intervals of calibration on generated data
	$(BIN)/python -m scripts.decision_rates
	@$(MAKE) --no-print-directory doc_tables

weighted_rates: $(ENV) ## Measure weighted estimates and risks by a horizon on generated data
	$(BIN)/python -m scripts.weighted_rates
	@$(MAKE) --no-print-directory doc_tables

survival: $(PUBLIC) $(RIVALS) ## Compare init's best label with a Cox model on five public tables
	$(BIN)/python -m benchmarks.survival
	@$(MAKE) --no-print-directory doc_tables

false_alarms: $(PUBLIC) ## List the findings on ordinary public tables, and count the wrong stops
	$(BIN)/python -m benchmarks.false_alarms

bench: $(PUBLIC) $(RIVALS) ## Measure speed and memory; ONLY="gower epoch" picks some
	$(BIN)/python -m benchmarks $(ONLY)
	@$(MAKE) --no-print-directory doc_tables

doc_tables: $(ENV) ## Regenerate the tables in the docs from results/, and the JSON Schema
	$(BIN)/python -m scripts.fill_docs
	$(BENCH) schema > docs/spec.schema.json

$(SPHINX): $(ENV) requirements/docs.txt
	$(INSTALL) --requirement requirements/docs.txt
	@touch $@

docs: doc_tables site ## Do that, and build the manual as a site

site: $(SPHINX) ## Build the site alone, in build/site/; a broken link fails it
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . build/site
	@echo "Open build/site/docs/index.html"

lint: $(ENV) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint ## Lint, then run the fast tests
	$(BIN)/pytest $(PYTEST_OPTIONS) $(QUICK_TESTS)

test: lint ## Lint, then run the tests
	$(BIN)/pytest $(PYTEST_OPTIONS)

slow: $(ENV) ## Run the tests that simulate error rates or check the models' quality
	$(BIN)/pytest $(PYTEST_OPTIONS) -m slow

wheel: $(ENV) ## Build the wheel, install it in a clean environment and run it there
	rm -rf build/clean dist
	$(UV) build --python $(VENV) --out-dir dist
	$(UV) venv --python $(VENV) build/clean
	$(UV) pip install --python build/clean --constraint requirements/dev.txt dist/*.whl
	cd "$$(mktemp -d)" && "$(CURDIR)/build/clean/bin/dsnn-bench" run australian --models SNN,KNN --jobs 1 --quiet \
	  && "$(CURDIR)/build/clean/bin/dsnn-bench" check ablation > /dev/null

oldest: $(ENV) ## Run the tests on the lowest versions that pyproject.toml allows
	rm -rf build/oldest
	$(UV) venv --python $(PYTHON) build/oldest
	$(UV) pip install --python build/oldest --resolution lowest-direct --only-binary :all: \
	  --all-extras --requirement pyproject.toml
	$(BIN)/uv pip freeze --python build/oldest > build/oldest.txt
	$(UV) pip install --python build/oldest --constraint build/oldest.txt --group dev --editable .
	build/oldest/bin/pytest $(PYTEST_OPTIONS)

lock: ## Pin the requirements again; needs uv
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  --all-extras --group dev pyproject.toml --output-file requirements/dev.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  --constraint requirements/dev.txt --group rivals --output-file requirements/rivals.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  --constraint requirements/dev.txt --group docs --output-file requirements/docs.txt
