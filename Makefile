# With ROS 2 sourced these targets use it and its Python. Otherwise they use the Python in .python-version, and
# install ROS 2 Kilted from wheels into the environment.
SHELL := bash
VENV ?= .venv

BIN := $(VENV)/bin
# uv finds or fetches each Python. It trusts the system's certificates, as a company's package mirror needs.
UV := .uv/bin/uv --system-certs --quiet
# Outside the checkout, where pyenv would not insist on .python-version.
SYSTEM_PYTHON := cd / && python3
IN_PLACE := --config-settings editable_mode=compat --editable
PYTEST := PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=test:$$PYTHONPATH

.PHONY: setup demo test test-package test-trainer test-oldest gpu-check lint
.DEFAULT_GOAL := setup

ifdef ROS_DISTRO
MADE_FOR := $(ROS_DISTRO)
WITH_MESSAGES := source $(VENV)/local_setup.bash &&
CREATE = $(SYSTEM_PYTHON) -m venv --clear --system-site-packages $(abspath $(VENV))
# pip, since uv would ignore the system's NumPy, which the distribution's compiled packages were built against.
INSTALL_BESIDE_ROS = PATH=$(abspath $(BIN)):$$PATH tools/install_pip_dependencies.sh --quiet
INSTALL_RUNTIME = $(INSTALL_BESIDE_ROS) opencv-python-headless pillow pyyaml "pip>=23.1" \
  && $(BIN)/pip install --quiet --no-deps $(IN_PLACE) .
INSTALL_TOOLS = $(INSTALL_BESIDE_ROS) --requirement tools/development.txt
else
PYTHON := $(file < .python-version)
MADE_FOR := kilted-wheels-$(PYTHON)
CREATE = $(UV) venv --clear --seed --python $(PYTHON) $(VENV)
INSTALL = $(UV) pip install --python $(VENV)
INSTALL_RUNTIME = $(INSTALL) $(IN_PLACE) . --requirement tools/ros-wheels.txt
INSTALL_TOOLS = $(INSTALL) $(IN_PLACE) ".[view]" --editable trainer --requirement tools/development.txt
$(VENV)/.for-$(MADE_FOR) $(VENV)/.node $(VENV)/.tools: | .uv/bin/uv
endif

setup: $(VENV)/.node $(VENV)/.tools

demo: $(VENV)/.node
	$(WITH_MESSAGES) $(BIN)/hough-pose demo sample --output demo-output/demo.gif --overwrite
	$(WITH_MESSAGES) $(BIN)/hough-pose demo sample/photo --output demo-output/color.gif --overwrite

test: lint
	$(MAKE) --jobs 2 --keep-going --output-sync --no-print-directory test-package $(if $(ROS_DISTRO),,test-trainer)

# Side by side, since the node's tests mostly wait and the trainer's mostly compute.
test-package:
	$(WITH_MESSAGES) $(PYTEST) $(BIN)/python -m pytest --ignore test/trainer

# The trainer needs newer libraries than a distribution has, so it is left out there.
test-trainer:
	$(PYTEST) $(BIN)/python -m pytest test/trainer

lint: setup
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(if $(ROS_DISTRO),,$(BIN)/python -m mypy)

gpu-check: setup
	$(BIN)/python -c "import sys, torch; torch.cuda.is_available() or sys.exit('torch sees no GPU')"
	$(PYTEST) $(BIN)/python -m pytest test/trainer -k cuda
	PATH=$(abspath $(BIN)):$$PATH tools/time_device.sh cuda

# Humble's versions. It has no ROS wheels, so the node is only compiled. PYENV_VERSION lets uv see pyenv's Python.
test-oldest: | .uv/bin/uv
	PYENV_VERSION=3.10 $(UV) venv --clear --python 3.10 .venv-oldest
	touch .venv-oldest/COLCON_IGNORE
	$(UV) pip install --python .venv-oldest $(IN_PLACE) . --requirement tools/oldest.txt
	.venv-oldest/bin/python -m compileall -q hough_pose_ros launch test/ros test/ros_helpers.py
	$(PYTEST) .venv-oldest/bin/python -m pytest test/runtime

.uv/bin/uv:
	$(SYSTEM_PYTHON) -m venv $(abspath .uv)
	.uv/bin/pip install --quiet "uv>=0.14"

# The name says what the environment holds, so one of another Python or ROS is rebuilt.
$(VENV)/.for-$(MADE_FOR):
	@if [[ -n $$(ls -A $(VENV) 2> /dev/null) && ! -e $(VENV)/pyvenv.cfg ]]; then \
	  echo "$(VENV) is not a virtual environment, and would be replaced. Pass VENV=another-folder." >&2; exit 1; fi
	$(CREATE)
	touch $(VENV)/COLCON_IGNORE $@

$(VENV)/.node: $(VENV)/.for-$(MADE_FOR) pyproject.toml CMakeLists.txt tools/setup_ros.sh tools/ros-wheels.txt \
  $(wildcard msg/*.msg tools/*/msg/*.msg)
	$(INSTALL_RUNTIME)
	tools/setup_ros.sh $(VENV)
	touch $@

$(VENV)/.tools: $(VENV)/.for-$(MADE_FOR) pyproject.toml trainer/pyproject.toml tools/development.txt | $(VENV)/.node
	$(INSTALL_TOOLS)
	touch $@
