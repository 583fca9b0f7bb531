PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The versions that the tests run on. TORCH= lets pip choose within pyproject.toml's range.
TORCH ?= torch==2.14.1 torchvision==0.29.1
# Overrides for run and the reproductions, such as ARGS="dataset.format=parquet dataset.root=/path/to/cifar100".
ARGS ?=
# Checkouts of PyCIL and Mammoth, for benchmark to time beside us.
PYCIL ?=
MAMMOTH ?=
PRETRAINED := frozen,simplecil,aper,ranpac,slca,l2p,dualprompt,coda_prompt,ease,inflora,e2lora,ssiat,tuna,mos,cofima
OF_OTHER_SETTINGS := agem,dgr,dgr_distil,er_aml,gem,gss,mir,rotated_replay,scr,teen,xdg,zero_shot,rapf,proof,mg_clip
FROM_SCRATCH := 'method=glob(*,exclude=[lowerbound,upperbound,lsil,mdfcil,$(PRETRAINED),$(OF_OTHER_SETTINGS)])'
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses=4 --dist=worksteal

.PHONY: run test test-slow test-all lint docs install benchmark reproduce gpu-check digits tables two-cils-short year

run: install
	$(BIN)/python -m cil_lightning $(ARGS)

test: install
	$(PYTEST) -m "not slow and not thorough" $(ARGS)

test-slow: install
	$(PYTEST) -m "slow and not thorough" $(ARGS)

test-all: install
	$(PYTEST) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python -m docs.generate

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install $(TORCH) -e ".[dev]"
	touch $@

benchmark: install
	$(BIN)/python -m benchmarks.steps $(ARGS)
	$(BIN)/python -m benchmarks.overhead $(if $(MAMMOTH),--mammoth "$(MAMMOTH)")
	$(if $(PYCIL),$(BIN)/python -m benchmarks.peers "$(PYCIL)")

reproduce: install
	$(BIN)/python -m benchmarks.reproduce $(ARGS)

gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check $(ARGS)

digits: install
	$(BIN)/python -m cil_lightning -m $(FROM_SCRATCH) sweep.share_first_task=true $(ARGS)

tables: install
	$(BIN)/python -m cil_lightning -m experiment=cold_short,warm_short $(FROM_SCRATCH) sweep.share_first_task=true $(ARGS)

two-cils-short: install
	$(BIN)/python -m cil_lightning -m experiment=two_cils_short method=post_scaling,wa,bic,finetune,icarl,eeil \
		sweep.share_first_task=true $(ARGS)

year: install
	$(BIN)/python -m benchmarks.year outputs/year $(ARGS)
