# Builds the probe: the library that runs inside the program under test.
OUT ?= ../target/probe
# With 1, the probe checks its invariants.
DEBUG := 0
FOLDERS := base ipc state detect sched sched/policies hooks/tsan hooks/binary hooks/libc forkserver
SOURCES := $(wildcard $(FOLDERS:=/*.c)) startup.c
HARNESS := harness/main.c
CALLBACKS := hooks/tsan/program/callbacks.c
HEADERS := $(wildcard $(FOLDERS:=/*.h))
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -DDEADHEAT_DEBUG=$(DEBUG) -I. -mcx16 -Wall -Wextra -Werror
# The probe defines memcpy and malloc, so the compiler must not turn its code into calls of them.
CODE := -O2 -g -fPIC -fno-plt -fvisibility=hidden -fno-builtin -ftls-model=initial-exec -flto
# A run takes a fault for each page that it touches, so small variables lie together.
LAYOUT := -fdata-sections -Wl,--sort-section=alignment

.PHONY: all lint format

# OUT may hold spaces, which make cannot have in a target, so freshness is the caller's business.
all:
	mkdir -p "$(OUT)"
	gcc $(LANGUAGE) $(CODE) $(LAYOUT) -flto-partition=one -shared -Wl,-soname,libdeadheat.so,-z,now,-z,defs \
		$(SOURCES) $(wildcard $(FOLDERS:=/*.S)) -lgcc_s -o "$(OUT)/libdeadheat.so.new"
	@# The linker names this member when a program has neither a main nor a harness.
	gcc $(LANGUAGE) -O2 -fPIC -c $(HARNESS) -o "$(OUT)/needs-main-or-harness.o"
	ar rcs "$(OUT)/libdeadheat-harness.a" "$(OUT)/needs-main-or-harness.o"
	gcc $(LANGUAGE) -O2 -fPIC -fcf-protection -c $(CALLBACKS) -o "$(OUT)/deadheat-callbacks.o"
	$(MAKE) -C kernel OUT="$$(cd "$(OUT)" && pwd)"
	mv "$(OUT)/libdeadheat.so.new" "$(OUT)/libdeadheat.so"

lint:
	$(MAKE) -C kernel lint
	clang-format --dry-run --Werror $(SOURCES) $(HARNESS) $(CALLBACKS) $(HEADERS)
	@# One file a process: the analyser of clang 14 carries state from one file into the next.
	printf '%s\n' $(SOURCES) $(HARNESS) $(CALLBACKS) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE)

format:
	$(MAKE) -C kernel format
	clang-format -i $(SOURCES) $(HARNESS) $(CALLBACKS) $(HEADERS)
