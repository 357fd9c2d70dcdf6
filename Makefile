# With ROS 2 sourced these targets use it; otherwise they install ROS 2 Jazzy from wheels into the environment.
SHELL := bash
PYTHON ?= python3
VENV ?= .venv
# On Linux x86_64, pip's default torch is the CUDA build. Point PIP_FIND_LINKS or PIP_EXTRA_INDEX_URL at a CPU build to avoid it.
TORCH ?= torch==2.13.0

BIN := $(VENV)/bin
ROS := $(or $(ROS_DISTRO),wheels)
# A distribution's compiled packages were built against NumPy 1.
PIP_INSTALL := $(BIN)/pip install --quiet $(if $(ROS_DISTRO),"numpy<2")
IN_PLACE := --config-settings editable_mode=compat --editable
WITH_MESSAGES := $(if $(ROS_DISTRO),source $(VENV)/local_setup.bash &&)

.PHONY: setup demo test lint

setup: $(VENV)/.node $(VENV)/.trainer

demo: $(VENV)/.node
	$(WITH_MESSAGES) $(BIN)/hough-pose demo sample --output demo-output/demo.gif --overwrite
	$(WITH_MESSAGES) $(BIN)/hough-pose demo sample/photo --output demo-output/color.gif --overwrite

test: lint
	$(WITH_MESSAGES) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest

lint: setup
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

$(VENV)/.for-$(ROS):
	@if compgen -G "$(VENV)/.for-*" > /dev/null; then \
	  echo "$(VENV) was made for another ROS than '$(ROS)'. Delete it, or pass VENV=another-folder." >&2; exit 1; fi
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	$(BIN)/pip install --quiet "pip>=23.1"
	touch $(VENV)/COLCON_IGNORE $@

$(VENV)/.runtime: $(VENV)/.for-$(ROS) pyproject.toml
	$(PIP_INSTALL) $(IN_PLACE) .
	touch $@

$(VENV)/.node: $(VENV)/.runtime CMakeLists.txt $(wildcard msg/*.msg tools/*/msg/*.msg) tools/setup_ros.sh tools/ros-wheels.txt
	tools/setup_ros.sh $(VENV)
	touch $@

$(VENV)/.trainer: $(VENV)/.runtime trainer/pyproject.toml tools/development.txt
	$(PIP_INSTALL) "$(TORCH)" --requirement tools/development.txt $(IN_PLACE) trainer
	touch $@
