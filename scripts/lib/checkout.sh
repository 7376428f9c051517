# shellcheck shell=bash
# What all of Deadheat's scripts share. The caller sets `home` to the root of the checkout, or
# to lib/deadheat of a package.
: "${home:?}"

say() {
  printf 'deadheat: %s\n' "$*" >&2
}

die() {
  say "$*"
  exit 1
}

# A package is never built or written to.
is_installed() {
  [[ -d $home/runtime ]]
}

# is_fresh STAMP PATH...: folders count too, so that a deleted file is noticed.
is_fresh() {
  local stamp=$1
  shift
  [[ -e $stamp && -z $(find "$@" -newer "$stamp" -print -quit 2>/dev/null) ]]
}

# with_lock NAME COMMAND...: the command inherits neither the lock nor the user's input.
with_lock() {
  local lock=$home/target/$1.lock
  shift
  { mkdir -p "$home/target" && : >>"$lock"; } 2>/dev/null ||
    die "cannot build in $home/target. Make it writable, or run bin/deadheat once as its owner."
  {
    flock 9
    "$@" 9>&-
  } 9>>"$lock" </dev/null >&2
}

# We may be inside the user's own build, whose CC is our wrapper and whose flags are not for us.
clean_env() {
  env -i PATH="$PATH" TMPDIR="${TMPDIR:-/tmp}" "$@"
}

probe_is_fresh() {
  [[ -e $home/target/probe/libdeadheat.so ]] && is_fresh "$home/target/probe.stamp" "$home/probe"
}

build_probe() {
  probe_is_fresh && return
  touch "$home/target/probe.started"
  clean_env make -s -j"$(nproc)" -C "$home/probe" OUT="$home/target/probe" ||
    die "the probe did not build; it needs make and gcc. See the lines above."
  # With this, doctor can try prebuilt programs where there is no compiler.
  clean_env gcc -s -pthread "$home/examples/null_after_check.c" \
    -o "$home/target/probe/prebuilt-example"
  mv "$home/target/probe.started" "$home/target/probe.stamp"
}

ensure_probe() {
  is_installed || probe_is_fresh || with_lock probe build_probe
}
