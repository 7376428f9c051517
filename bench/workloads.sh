# shellcheck shell=bash
# Small multi-threaded workloads for Debian's builds of the programs in CONZZER's evaluation.
# `workload NAME` makes the input in the current folder and sets the array `hunt_arguments`.
: "${home:?}"

# For install_missing.
# shellcheck disable=SC2034
needed_for_workloads=(
  gcc:gcc pigz:pigz xz-utils:xz lbzip2:lbzip2 x264:x264 libsqlite3-dev:/usr/include/sqlite3.h
)

# shellcheck disable=SC2034
workload() {
  case $1 in
    pigz)
      make_text 280000
      hunt_arguments=(-- pigz -c -1 -b 32 -p 3 input.txt)
      ;;
    xz)
      make_text 72000
      hunt_arguments=(-- xz -c -0 -T 3 --block-size=8k input.txt)
      ;;
    lbzip2)
      make_text 850000
      hunt_arguments=(-- lbzip2 -c -1 -n 3 input.txt)
      ;;
    x264)
      make_video 64 192 8
      hunt_arguments=(--module libx264 -- x264 --quiet --no-progress --preset veryfast --threads 3
        --muxer raw -o /dev/null input.y4m)
      ;;
    sqlite)
      gcc -O1 -g -pthread "$home/bench/programs/sqlite_wal.c" -lsqlite3 -o sqlite_wal
      hunt_arguments=(--module libsqlite3 -- ./sqlite_wal)
      ;;
    *)
      echo "there is no workload named $1" >&2
      return 2
      ;;
  esac
}

# make_text BYTES. Its long runs of one letter keep the compressors' work small.
make_text() {
  awk -v bytes="$1" 'BEGIN {
    for (i = 0; size < bytes; i++) {
      line = sprintf("%d%" (100 + i * i % 97) "s\n", i * i % 9973, "")
      gsub(/ /, sprintf("%c", 97 + i % 26), line)
      printf "%s", line
      size += length(line)
    }
  }' >input.txt
}

# make_video WIDTH HEIGHT FRAMES: a pattern that drifts.
make_video() {
  LC_ALL=C awk -v width="$1" -v height="$2" -v frames="$3" 'BEGIN {
    printf "YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420\n", width, height
    for (frame = 0; frame < frames; frame++) {
      print "FRAME"
      for (y = 0; y < height * 3 / 2; y++)
        for (x = 0; x < width; x++)
          printf "%c", 32 + ((x + frame) * 3 + (y + 2 * frame) * (x % 16 < 8 ? 2 : 5)) % 90
    }
  }' >input.y4m
}
