# shellcheck shell=bash
# Installs what is missing, and says so first. Needs checkout.sh and jvm.sh.
: "${home:?}" "${jdk_cache:?}"

# Each entry is a Debian package, then the command or the file (a pattern) that shows it is there.
needed_to_run=(maven:mvn make:make gcc:gcc g++:g++ binutils:addr2line mawk:awk)
needed_to_format=(maven:mvn make:make clang-format:clang-format black:black)
needed_to_package=("${needed_to_run[@]}" asciidoctor:asciidoctor dpkg:dpkg-deb)
needed_to_test=(
  "${needed_to_package[@]}"
  libgtest-dev:/usr/include/gtest/gtest.h ninja-build:ninja
  clang:clang clang-tidy:clang-tidy clang-format:clang-format llvm:llvm-symbolizer
  shellcheck:shellcheck cmake:cmake
  'libclang-rt-dev:/usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.tsan-x86_64.a'
  'libomp-dev:/usr/lib/llvm-*/lib/libomp.so'
  libc6-dbg:/usr/share/doc/libc6-dbg
  libspdlog-dev:/usr/include/spdlog/spdlog.h
  libasio-dev:/usr/include/asio.hpp
  libconcurrentqueue-dev:/usr/include/concurrentqueue
  pigz:pigz xz-utils:xz lbzip2:lbzip2 pbzip2:pbzip2 zstd:zstd rustc:rustc bsdutils:script
  'python3-dev:/usr/include/python3*/Python.h' python3:/usr/bin/python3
  python3-pytest:/usr/lib/python3/dist-packages/pytest
  python3-setuptools:/usr/lib/python3/dist-packages/setuptools
  black:black mypy:mypy cargo:cargo meson:meson pkgconf:pkg-config
  catch2:/usr/include/catch2 doctest-dev:/usr/include/doctest/doctest.h
  memcached:memcached gdb:gdb
  chromium:chromium chromium-driver:chromedriver
  qemu-system-x86:qemu-system-x86_64 lz4:lz4 cpio:cpio
  e2fsprogs:/sbin/mkfs.ext4 btrfs-progs:/sbin/mkfs.btrfs xfsprogs:/sbin/mkfs.xfs
  jfsutils:/sbin/mkfs.jfs
  libjemalloc2:/usr/lib/x86_64-linux-gnu/libjemalloc.so.2
)

install_to_run() { install_missing "${needed_to_run[@]}"; }
install_to_format() { install_missing "${needed_to_format[@]}"; }
install_to_package() { install_missing "${needed_to_package[@]}"; }
install_to_test() {
  install_missing "${needed_to_test[@]}"
  unpack_stock_kernel
}

# Also sets `jdk`.
install_missing() {
  [[ $(uname -sm) == 'Linux x86_64' ]] || die "Deadheat runs only on x86-64 Linux."
  local entry missing=()
  for entry; do
    is_present "${entry#*:}" || missing+=("${entry%%:*}")
  done
  if ! find_jdk && ! is_debian_12; then
    missing+=(openjdk-25-jdk-headless)
  fi
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
  find_jdk || install_private_jdk
  find_jdk || die "found no JDK 25. Install one, and set JAVA_HOME to it."
}

is_present() {
  if [[ $1 == /* ]]; then compgen -G "$1"; else command -v "$1"; fi >/dev/null
}

is_debian_12() {
  grep -qsE '^(VERSION|DEBIAN)_CODENAME=bookworm$' /etc/os-release
}

install_packages() {
  is_present apt-get || die "install what Debian calls $*, then run this again."
  local command="apt-get update && apt-get install -y --no-install-recommends $*" as_root=()
  say "installing missing packages: $*"
  if ((EUID != 0)); then
    # sudo asks for a password on the terminal, not on standard input.
    if ! is_present sudo || ! { sudo -n true 2>/dev/null || { [[ -t 2 ]] && sudo -v; }; }; then
      die "that needs root. Run this as root, then try again:"$'\n'"  $command"
    fi
    as_root=(sudo)
  fi
  # One unreachable source need not stop the packages that the others have.
  "${as_root[@]}" apt-get update -qq || true
  logged "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "$@" ||
    die "the packages did not install. Run this as root, then try again:"$'\n'"  $command"
}

# Shows a command's output only if it fails.
logged() {
  local output
  output=$("$@" 2>&1) || {
    tail -n 40 <<<"$output" >&2
    return 1
  }
}

# Debian 12 has no JDK 25. Both ways need no root, and their clients check each download's SHA-256.
install_private_jdk() {
  mkdir -p "$jdk_cache" || die "cannot create $jdk_cache. Set XDG_CACHE_HOME to a writable folder."
  {
    flock 8
    find_jdk || install_conda_jdk || install_debian_13_jdk
  } 8>"$jdk_cache/lock"
}

install_conda_jdk() {
  local client
  for client in micromamba mamba conda; do
    is_present "$client" || continue
    say "installing JDK 25 from conda-forge into $jdk_cache/conda"
    logged "$client" create --yes --prefix "$jdk_cache/conda" --override-channels \
      --channel conda-forge openjdk=25 && return
    rm -rf "$jdk_cache/conda"
  done
  return 1
}

install_debian_13_jdk() {
  say "unpacking Debian 13's JDK 25 into $jdk_cache/debian; the system's packages do not change"
  logged "$home/scripts/lib/unpack-debian-jdk" "$jdk_cache/debian" ||
    die "JDK 25 did not install. Install one yourself, and set JAVA_HOME to it."
}

# The tests boot it in QEMU.
unpack_stock_kernel() {
  local folder=$jdk_cache/kernel
  is_present "$folder/boot/vmlinuz-*" && return
  say "unpacking Debian's kernel into $folder; the system's packages do not change"
  mkdir -p "$jdk_cache" || die "cannot create $jdk_cache. Set XDG_CACHE_HOME to a writable folder."
  logged "$home/scripts/lib/unpack-debian-kernel" "$folder" ||
    die "Debian's kernel could not be fetched. See the lines above."
}

# Puts the formatter that pom.xml names in target/tools.
fetch_formatter() {
  [[ $home/target/tools/google-java-format.jar -nt $home/pom.xml ]] && return
  logged run_maven --quiet dependency:copy@formatter || die "could not fetch the Java formatter."
  touch "$home/target/tools/google-java-format.jar"
}
