# shellcheck shell=bash
# gcc expands memcpy and its kin in line after it has placed the hooks. These flags keep them calls,
# which the probe sees. clang needs none: what it expands gets hooks.
#
# They are flags and no header, since nothing may come before a module unit's first line or a
# precompiled header, and since they must hold in the user's own -include.

# Plain -fno-builtin would also break code that counts on folding, as of strcmp in a constant.
readonly KEPT_CALLS=(
  memcpy memmove memset mempcpy bcopy bzero strcpy strncpy stpcpy stpncpy strcat strncat strdup
  strndup sprintf snprintf malloc calloc realloc aligned_alloc posix_memalign free
)

# libstdc++ builds std::copy and std::fill on __builtin_memmove and the like, which -fno-builtin
# does not reach. Their checked forms stay calls if the room is not known when compiling. This 0 is
# not, and it needs neither a declaration nor a cast.
readonly REDIRECTED_BUILTINS=(memcpy memmove memset mempcpy strcpy)
readonly OPAQUE_ZERO='__builtin_speculation_safe_value(0UL)'

redirect_builtins() {
  local name checked
  for name in "${REDIRECTED_BUILTINS[@]}"; do
    checked=__builtin___${name}_chk
    flags+=("-D__builtin_$name(...)=$checked(__VA_ARGS__,__SIZE_MAX__)")
    flags+=("-D$checked(...)=$checked(__VA_ARGS__+$OPAQUE_ZERO)")
  done
  flags+=(-Wno-variadic-macros)
}

# Prints each function that the C sources declare with no prototype, or call undeclared. gcc lists
# only those that are not built in.
list_unprototyped() {
  "$@" -w -fsyntax-only -aux-info /proc/self/fd/1 </dev/null 2>/dev/null |
    sed -nE 's|^/\* .*:[IO]C \*/ .*[ *](\w+) \(/\* \?\?\? \*/\);$|\1|p'
}

# Such a call has the right type only while the function is built in: else malloc returns an int.
forgo_builtins() {
  local all=("${KEPT_CALLS[@]/#/-fno-builtin-}" -D__DEADHEAT_NO_BUILTINS__) unprototyped='' name
  if is_compiling_c; then
    if can_reread_inputs; then
      unprototyped=$(list_unprototyped "$@" "${all[@]}") || true
    else
      unprototyped=${KEPT_CALLS[*]}
    fi
  fi
  local chosen=()
  for name in "${KEPT_CALLS[@]}"; do
    [[ " ${unprototyped//$'\n'/ } " == *" $name "* ]] || chosen+=("-fno-builtin-$name")
  done
  if ((${#chosen[@]} == ${#KEPT_CALLS[@]})); then
    flags+=("${all[@]}")
  else
    # A precompiled header would bring its own choice. Without the macro, gcc reads its text.
    flags+=("${chosen[@]}" -Wno-invalid-pch)
  fi
}

# keep_calls VERSION COMMAND...: adds to `flags`. The command is gcc's, with all else that it gets.
keep_calls() {
  local version=$1
  shift
  flags+=(-fno-optimize-strlen)
  if ((version >= 9)); then
    flags+=('--param=builtin-string-cmp-inline-length=0')
    has_traditional_preprocessor || redirect_builtins
  fi
  forgo_builtins "$@"
}
