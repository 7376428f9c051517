# Builds what kernels need: the guest's first process, and the plugin that goes into QEMU.
OUT ?= ../../target/probe
SOURCES := $(wildcard */*.c)
SHARED := $(wildcard ../base/*_rules.c)
HEADERS := $(wildcard */*.h)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I.. -Wall -Wextra -Werror

.PHONY: all agent plugin lint format

all: agent plugin

agent:
	mkdir -p "$(OUT)"
	gcc $(LANGUAGE) -O2 -s $(wildcard agent/*.c) -o "$(OUT)/deadheat-agent.new"
	mv "$(OUT)/deadheat-agent.new" "$(OUT)/deadheat-agent"

plugin:
	mkdir -p "$(OUT)"
	gcc $(LANGUAGE) -O2 -g -fPIC -fvisibility=hidden -flto -flto-partition=one -shared -pthread \
		$(wildcard plugin/*.c) $(SHARED) -o "$(OUT)/libdeadheat-qemu.so.new"
	mv "$(OUT)/libdeadheat-qemu.so.new" "$(OUT)/libdeadheat-qemu.so"

lint:
	clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	printf '%s\n' $(SOURCES) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE)

format:
	clang-format -i $(SOURCES) $(HEADERS)
