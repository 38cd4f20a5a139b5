# Every target sets up what it needs, inside one virtual environment.
PYTHON ?= python3

# A sourced ROS 2 gets an environment of its own, so that the wheels never mix with it.
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
RUN := $(VENV)/bin/python -m
INSTALL := $(VENV)/bin/python scripts/install.py
export LD_LIBRARY_PATH := $(CURDIR)/$(VENV)/lib$(if $(LD_LIBRARY_PATH),:$(LD_LIBRARY_PATH))

.PHONY: demo test benchmark networks install-test clean

demo: $(VENV)/interfaces.done
	@$(RUN) ik_nn_plugin.ros.demo build/demo.html

test: install-test
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(RUN) pytest

benchmark: $(VENV)/interfaces.done $(VENV)/benchmark.done
	$(RUN) benchmark

networks: $(VENV)/torch.done
	for robot in irb140 mz04 puma560; do for kind in rbf lmbp; do \
	  $(RUN) ik_nn_plugin train --robot $$robot --kind $$kind --force \
	    -o config/$$robot/$$kind.safetensors || exit 1; \
	done; done

install-test: $(VENV)/interfaces.done $(VENV)/test.done $(VENV)/torch.done

clean:
	rm -rf $(VENV) build

$(VENV)/package.done: setup.py requirements/ros.txt scripts/install.py
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	$(INSTALL) package
	@touch $@

$(VENV)/interfaces.done: $(VENV)/package.done $(shell find interfaces -type f)
	$(INSTALL) interfaces
	@touch $@

$(VENV)/torch.done: $(VENV)/package.done
	$(INSTALL) torch
	@touch $@

$(VENV)/%.done: requirements/%.txt $(VENV)/package.done
	$(INSTALL) $<
	@touch $@
