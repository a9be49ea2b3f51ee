# `make demo` and `make test` set up everything they need.
PYTHON ?= python3
EGOARM_SHARED ?= ../shared
export EGOARM_SHARED
BIN := .venv/bin
EGOARM := $(BIN)/egoarm

.PHONY: demo test install lint browser benchmark accuracy model ablation

demo: install
	$(EGOARM) demo

test: install browser
	$(BIN)/pytest -n 2 --dist loadfile

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The system's Chromium if there is one or root can install it, and otherwise Playwright's.
browser: install
	@for name in chromium chromium-browser google-chrome; do command -v $$name >/dev/null && exit 0; done; \
	if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; \
	else $(BIN)/playwright install chromium; fi

# MediaPipe needs other versions of absl-py and OpenCV, so it gets an environment of its own.
build/mediapipe/installed: | install
	$(PYTHON) -m venv build/mediapipe
	$(BIN)/uv pip install --quiet --python build/mediapipe/bin/python mediapipe av
	touch $@

benchmark: install build/mediapipe/installed
	$(BIN)/python -m benchmarks $(ONLY)

accuracy: install
	$(BIN)/python -m benchmarks accuracy

build/data:
	mkdir -p build
	ln -s $(abspath $(EGOARM_SHARED))/data $@

build/keyed/rps/frames.csv: | install build/data
	$(EGOARM) key --input build/data/green/rps --output $(@D)

build/keyed/hgr/frames.csv: | install build/data
	$(EGOARM) key --input build/data/green/hgr/images --output $(@D)

build/keyed/white/frames.csv: | install build/data
	$(EGOARM) key --input build/data/hands_on_white --method any --output $(@D)

KEYED := $(foreach set,rps hgr white,build/keyed/$(set)/frames.csv)

TRAIN := 'build/data/arms/train.csv?mask_values=labels'
VAL := 'build/data/arms/val.csv?mask_values=labels'

build/labelled/masks: | install build/data
	$(EGOARM) label --input build/data/arms/unlabelled --output $(@D) \
		--dataset_dir $(TRAIN) --val_dataset_dir $(VAL)

# Rebuilds the shipped model. Stop it at any time: the same command goes on from there.
model: $(KEYED) build/labelled/masks
	$(BIN)/python train.py --flagfile flagfiles/realtime.flags
	$(BIN)/python train.py --flagfile flagfiles/realtime_polish.flags
	$(BIN)/python scripts/average_weights.py build/model/run/checkpoints/step-000026000.safetensors \
		build/model/polish/best.safetensors build/model/mean.safetensors
	$(BIN)/python export_model.py --checkpoint_path build/model/mean.safetensors \
		--calibration $(TRAIN) --validation $(VAL) --export_path build/model/export
	cp build/model/export/$$(ls build/model/export | sort -n | tail -1)/model_int8.tflite \
		deeplab_egoarm/weights/egoarm_int8.tflite
	cp build/model/mean.safetensors deeplab_egoarm/weights/egoarm.safetensors

build/ablation/composites/manifest.csv: $(KEYED)
	$(EGOARM) key --flagfile data_prep/paper_key.flags --input build/data/green/rps \
		--output build/ablation/keyed --overwrite
	$(EGOARM) composite --cutouts build/ablation/keyed --backgrounds build/data/backgrounds \
		--size 320 --copies 2 --val_share 0 --test_share 0 --output $(@D) --overwrite

ablation: build/ablation/composites/manifest.csv build/labelled/masks
	for data in paper ours real mix; do \
		$(BIN)/python train.py --flagfile flagfiles/ablation/$$data.flags || exit 1; done
	$(EGOARM) eval --model 'build/ablation/runs/*' --eval_logdir build/ablation/report --overwrite \
		--dataset_dir $(VAL)
