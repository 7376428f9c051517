# shellcheck shell=bash
# Works out what a gcc or clang command line asks for. It changes no argument.

stops_after='link' # or preprocess, compile
has_source=false # something to compile, or to precompile
has_c_source=false
has_only_objects=true
has_piped_input=false
traditional=false
has_link_input=false
relocatable=false
may_be_library=false
makes_library=false
wants_fuzzer_main=false
instrumented=true
wants_debug_info=false
chose_dwarf_version=false
static_option=
foreign_option=
conflicting_sanitizer=
clang_tuning=()

language=none
option_awaiting_value=
response_depth=0

# Compilers stop a response file that includes itself; we only have to get that far.
readonly DEEPEST_RESPONSE_FILE=8

read_arguments() {
  local argument
  for argument; do
    if [[ $argument == @* && -f ${argument#@} ]]; then
      read_response_file "${argument#@}"
    elif [[ $option_awaiting_value ]]; then
      read_value "$option_awaiting_value" "$argument"
      option_awaiting_value=
    elif [[ $argument == -?* ]]; then
      read_option "$argument"
    else
      read_input "$argument"
    fi
  done
}

read_response_file() {
  ((response_depth < DEEPEST_RESPONSE_FILE)) || return 0
  local words
  # xargs splits and unquotes words as the compilers do.
  mapfile -d '' words < <(tr '\r' ' ' <"$1" | xargs -r printf '%s\0' 2>/dev/null)
  response_depth=$((response_depth + 1))
  read_arguments "${words[@]}"
  response_depth=$((response_depth - 1))
}

read_option() {
  case $1 in
    -E | -M | -MM | --preprocess) stops_after=preprocess ;;
    -c | -S | -fsyntax-only | --compile | --assemble | --precompile | --analyze)
      [[ $stops_after == preprocess ]] || stops_after=compile
      ;;
    -o | -x | -[ABDILTUelzu] | -M[FJQT] | -X* | -mllvm | -target | -include | -include-pch | \
      -imacros | -isystem | -iquote | -idirafter | -iprefix | -iwithprefix | -iwithprefixbefore | \
      -isysroot | -aux-info | -dumpbase | -dumpbase-ext | -dumpdir | -specs | -wrapper | \
      --param | --sysroot | --output | --language | --serialize-diagnostics)
      option_awaiting_value=$1
      ;;
    --language=*) language=${1#*=} ;;
    -traditional | -traditional-cpp) traditional=true ;;
    -x*) language=${1#-x} ;;
    -g0 | -ggdb0) wants_debug_info=false ;;
    -g | -g[1-3] | -ggdb | -ggdb[1-3] | -gdwarf) wants_debug_info=true ;;
    -gdwarf-[2-9]) chose_dwarf_version=true ;;
    -r) relocatable=true ;;
    -Wl,*)
      has_link_input=true
      [[ ! $1, =~ ,(-r|-i|--relocatable), ]] || relocatable=true
      [[ ! $1, =~ ,(--?shared|-Bshareable), ]] || makes_library=true
      ;;
    -l*) has_link_input=true ;;
    -shared | --shared) may_be_library=true makes_library=true ;;
    -fpic | -fPIC) may_be_library=true ;;
    -static | --static | -static-pie) static_option=$1 ;;
    -m16 | -m32 | -mx32) foreign_option=$1 ;;
    -m64) foreign_option= ;;
    -fsanitize-ignorelist=* | -fsanitize-blacklist=*) clang_tuning+=(-Xclang "$1") ;;
    -fno-sanitize-thread-memory-access) clang_tuning+=(-mllvm -tsan-instrument-memory-accesses=0) ;;
    -fno-sanitize-thread-atomics) clang_tuning+=(-mllvm -tsan-instrument-atomics=0) ;;
    -fsanitize=*) enable_sanitizers "${1#*=}" ;;
    -fno-sanitize=*) disable_sanitizers "${1#*=}" ;;
  esac
}

read_value() {
  case $1 in
    -x | --language) language=$2 ;;
    -l) has_link_input=true ;;
    -Xlinker) read_option "-Wl,$2" ;;
  esac
}

read_input() {
  has_source=true
  [[ $language:$1 =~ ^none:.*\.(o|a|so[.0-9]*)$ ]] || has_only_objects=false
  # A header is precompiled and not linked, even without -c.
  case $language:$1 in
    *-header:* | none:*.h | none:*.hh | none:*.hpp | none:*.hxx | none:*.H) ;;
    *) has_link_input=true ;;
  esac
  case $language:$1 in
    c:* | cpp-output:* | none:*.[ci])
      has_c_source=true
      [[ -f $1 && $1 != /dev/stdin ]] || has_piped_input=true
      ;;
    none:*.F | none:*.F[0-9][0-9]) traditional=true ;;
  esac
}

enable_sanitizers() {
  if [[ ,$1, =~ ,((kernel-)?(hw)?address|(kernel-)?memory|leak|dataflow|safe-stack), ]]; then
    conflicting_sanitizer=${BASH_REMATCH[1]}
  fi
  [[ ,$1, != *,thread,* ]] || instrumented=true
  [[ ,$1, != *,fuzzer,* ]] || wants_fuzzer_main=true
}

disable_sanitizers() {
  [[ ,$1, != *,all,* && ,$1, != *,"$conflicting_sanitizer",* ]] || conflicting_sanitizer=
  [[ ,$1, != *,all,* && ,$1, != *,thread,* ]] || instrumented=false
  [[ ,$1, != *,all,* && ,$1, != *,fuzzer,* ]] || wants_fuzzer_main=false
}

is_query() { ! $has_source && ! $has_link_input; }
is_compiling_c() { $has_c_source && [[ $stops_after != preprocess ]]; }
can_reread_inputs() { ! $has_piped_input; }
has_traditional_preprocessor() { $traditional; }
is_linking() { [[ $stops_after == link ]] && $has_link_input; }
needs_probe() { is_linking && ! $relocatable; }
links_program() { needs_probe && ! $makes_library; }
wants_fuzzer_main() { $wants_fuzzer_main; }
is_instrumented() { $instrumented; }
only_links() { is_linking && $has_only_objects; }
wants_default_dwarf() { { $wants_debug_info || only_links; } && ! $chose_dwarf_version; }
may_be_library() { $may_be_library; }

# Adds to `flags` what a driver that knows of no sanitizer would not pass on.
add_clang_tuning() { flags+=("${clang_tuning[@]}"); }

# Prints why the command cannot work with the probe, if it cannot.
objection() {
  if [[ $foreign_option ]]; then
    echo "$foreign_option is not supported: the probe is x86-64 only. Build without it."
  elif [[ $conflicting_sanitizer ]]; then
    echo "-fsanitize=$conflicting_sanitizer cannot be combined with Deadheat's hooks." \
      "Build without it."
  elif [[ $static_option ]] && needs_probe; then
    echo "$static_option is not supported: the probe is a shared library that stands in front" \
      "of libc. Link without it; static archives of your own are fine."
  else
    return 1
  fi
}
