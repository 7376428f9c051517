# shellcheck shell=bash
# Runs the real compiler with ThreadSanitizer's hooks, and links the probe in place of its runtime.
: "${home:?}"
source "$home/scripts/lib/checkout.sh"
source "$home/compiler/arguments.sh"
source "$home/compiler/kept_calls.sh"
source "$home/compiler/weak_swaps.sh"

refuse() {
  printf '%s: %s\n' "$wrapper" "$*" >&2
  exit 2
}

# Sets `compiler` to the words of the real command.
find_compiler() {
  local variable=$1 named=${!1:-$2}
  if command -v -- "$named" >/dev/null; then compiler=("$named"); else read -ra compiler <<<"$named"; fi
  command -v -- "${compiler[0]:-}" >/dev/null ||
    refuse "cannot find the compiler '$named'. Install it, or name another in $variable."
  [[ ! ${DEADHEAT_WRAPPING:-} ]] ||
    refuse "'$named' leads back to this wrapper. Name the real compiler in $variable."
}

# Sets `family` and `version`. Names tell nothing: cc may be either.
identify_compiler() {
  local banner
  banner=$(LC_ALL=C "${compiler[@]}" --version </dev/null) || exit 2
  if [[ $banner =~ clang\ version\ ([0-9]+) ]]; then
    family=clang
  elif [[ $banner =~ \)\ ([0-9]+)\..*Free\ Software\ Foundation ]]; then
    family=gcc
  else
    refuse "'${compiler[*]}' is neither gcc nor clang. Name one of those in $1."
  fi
  version=${BASH_REMATCH[1]}
}

add_hook_flags() {
  # The probe takes a call's return address as its site.
  flags+=(-fno-optimize-sibling-calls)
  # Fortified copies are inlined. -Wp comes after every -D, the user's -Wp,-D included.
  flags+=('-Wp,-U_FORTIFY_SOURCE')
  if [[ $family == gcc ]]; then add_gcc_flags; else add_clang_flags; fi
}

# A signal handler may share a volatile sig_atomic_t. The import tells the probe that such accesses
# have hooks of their own, also in a module that has none of them.
mark_volatile() {
  ((version >= 11)) || return 0
  flags+=("$@")
  if needs_probe; then flags+=('-Wl,-u,__tsan_volatile_read4'); fi
}

add_gcc_flags() {
  if is_linking; then flags+=("-specs=$home/compiler/hooks.specs"); else flags+=(-fsanitize=thread); fi
  # The warning is that TSan's runtime ignores fences.
  ((version < 11)) || flags+=(-Wno-tsan)
  mark_volatile --param=tsan-distinguish-volatile=1
  ((version < 10)) || flags+=(-fno-allocation-dce)
  # In gcc's DWARF 5, addr2line 2.40 takes the first header with code for the source file.
  # With -flto the link writes the line table, even if only the objects were built with -g.
  if wants_default_dwarf; then flags+=(-gdwarf-4); fi
  # Saves a jump at each hook, but ends lazy binding, which a plug-in may count on.
  may_be_library || flags+=(-fno-plt)
  keep_calls "$version" "${compiler[@]}" "${arguments[@]}" "${flags[@]}"
}

add_clang_flags() {
  if is_linking; then
    flags+=(-Xclang -fsanitize=thread)
    add_clang_tuning
  else
    flags+=(-fsanitize=thread)
  fi
  flags+=(-mllvm -tsan-instrument-read-before-write)
  mark_volatile -mllvm -tsan-distinguish-volatile
  # Vectors wider than 16 bytes get no hook.
  flags+=(-fno-vectorize -fno-slp-vectorize)
  # addr2line loses inlined callers in clang's DWARF 5. This does not turn on -g.
  flags+=(-fdebug-default-version=4)
  # addr2line does not read .dwo files.
  flags+=(-fsplit-dwarf-inlining)
  mark_weak_swaps
}

# Which of our flags clang uses depends on the inputs, and -Werror must not mind the rest.
excuse_unused_flags() {
  if ((version >= 14)); then
    flags=(--start-no-unused-arguments "${flags[@]}" --end-no-unused-arguments)
  else
    flags+=(-Qunused-arguments)
  fi
}

# Sets `arguments` to these without libFuzzer's options: Deadheat needs no hooks from the compiler to
# fuzz, and gcc does not know them. Nor may TSan's runtime be linked by name.
drop_runtime_options() {
  local argument list
  for argument; do
    [[ $argument != -ltsan ]] || continue
    if [[ $argument =~ ^(-f(no-)?sanitize=)(.*fuzzer.*) ]]; then
      list=,${BASH_REMATCH[3]//,/,,},
      list=${list//,fuzzer,/}
      list=${list//,fuzzer-no-link,/}
      [[ $list ]] || continue
      list=${list:1:-1}
      argument=${BASH_REMATCH[1]}${list//,,/,}
    fi
    arguments+=("$argument")
  done
}

# Comes last, so that the linker takes its main only if the program has none. Asked for by name, it
# comes first, as libFuzzer's does, so that the harness may lie in an archive.
add_harness_main() {
  local archive=(
    '-Wl,--push-state,--no-whole-archive' -Xlinker "$home/target/probe/libdeadheat-harness.a"
    '-Wl,--pop-state'
  )
  if wants_fuzzer_main; then probe+=("${archive[@]}"); else flags+=("${archive[@]}"); fi
}

# wrap_compiler NAME VARIABLE DEFAULT ARGUMENT...
wrap_compiler() {
  local wrapper=$1 variable=$2 compiler family version reason flags=() probe=() arguments=()
  find_compiler "$variable" "$3"
  shift 3
  export DEADHEAT_WRAPPING=1

  read_arguments "$@"
  if is_query; then
    exec "${compiler[@]}" "$@"
  fi
  if reason=$(objection); then
    refuse "$reason"
  fi
  identify_compiler "$variable"
  drop_runtime_options "$@"

  # A driver that links must not know of the sanitizer, or it adds TSan's runtime. The flags above
  # then go past it, straight to the compiler proper.
  if is_linking; then flags+=(-fno-sanitize=thread); fi
  if is_instrumented; then add_hook_flags; fi
  if [[ $family == clang ]]; then
    # For those in a response file.
    flags+=('-fno-sanitize=fuzzer,fuzzer-no-link')
    excuse_unused_flags
  fi

  if needs_probe; then
    ensure_probe
    # First on the line, so that the loader finds its malloc and pthread_create before any other.
    probe=(
      '-Wl,--push-state,--no-as-needed' -Xlinker "$home/target/probe/libdeadheat.so"
      '-Wl,--pop-state' -Xlinker -rpath -Xlinker "$home/target/probe"
    )
  fi
  if links_program; then
    flags+=(-Xlinker "$home/target/probe/deadheat-callbacks.o")
    add_harness_main
  fi
  exec "${compiler[@]}" "${probe[@]}" "${arguments[@]}" "${flags[@]}"
}
