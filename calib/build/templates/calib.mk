# Add `include calib.mk` to your Makefile, with this file's folder if it has one. Then run `make calibrate`.
# Set any of the CALIB variables below before the include, or on make's command line.

calib_quote = '$(subst ','\'',$(1))'

# MAKEFILE_LIST is split at spaces, so this file is the longest tail of it that exists.
define calib_find_folder
tail=$(call calib_quote,$(value MAKEFILE_LIST)); \
until [ -f "$$tail" ] || [ "$$tail" = "$${tail#* }" ]; do tail=$${tail#* }; done; \
dirname -- "$$tail"
endef
calib_folder := $(shell $(calib_find_folder))

CALIB ?= calib
CALIB_SPEC ?= $(calib_folder)/calib.cal
CALIB_OUT ?= $(calib_folder)/outputs
CALIB_FLAGS ?=

calib_earlier_goal := $(.DEFAULT_GOAL)

# calib knows what is out of date, so this always runs. Other jobs disturb its timings: run it alone.
.PHONY: calibrate
calibrate:
	$(CALIB) build $(CALIB_FLAGS) --out $(call calib_quote,$(CALIB_OUT)) -- $(call calib_quote,$(CALIB_SPEC))

# A plain `make` still does what your Makefile says.
.DEFAULT_GOAL := $(calib_earlier_goal)
