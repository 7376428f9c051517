# shellcheck shell=bash
# Small multi-threaded workloads for Debian's builds of the programs in CONZZER's evaluation.
# `workload NAME` makes the input in the current folder and sets the array `hunt_arguments`.
: "${home:?}"

# For install_missing: what pigz, xz, lbzip2, x264 and sqlite need, and what the others add.
# shellcheck disable=SC2034
needed_for_workloads=(
  gcc:gcc pigz:pigz xz-utils:xz lbzip2:lbzip2 x264:x264 libsqlite3-dev:/usr/include/sqlite3.h
)
# shellcheck disable=SC2034
needed_for_all_workloads=(
  pbzip2:pbzip2 memcached:memcached ffmpeg:ffmpeg axel:axel webp:cwebp iproute2:ss
  'imagemagick:/usr/bin/convert-im?.q16' busybox:busybox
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
    pbzip2)
      make_text 850000
      hunt_arguments=(-- pbzip2 -c -1 -b1 -p3 input.txt)
      ;;
    memcached)
      local port
      port=$(free_port)
      cp "$home/bench/programs/memcached-client" .
      hunt_arguments=(--client "./memcached-client $port" --
        memcached -l 127.0.0.1 -p "$port" -u "$(id -un)" -t 3 -m 8 -c 64 -o hashpower=12)
      ;;
    ffmpeg)
      make_video 48 96 2 1
      hunt_arguments=(--module ffmpeg --module libavcodec --module libavutil --
        ffmpeg -nostdin -v error -i input.y4m -c:v mpeg4 -sc_threshold 1000000 -threads 3 -f framecrc -)
      ;;
    aget) # Needs start_http_server 80.
      hunt_arguments=(--reset 'rm -f copy' --
        "${AGET:-aget}" -f -n 3 -l copy http://127.0.0.1/served.txt)
      ;;
    axel) # Needs start_http_server.
      hunt_arguments=(--reset 'rm -f copy copy.st' --module axel --
        axel -q -N -n 3 -o copy "http://127.0.0.1:${http_port:?}/served.txt")
      ;;
    libwebp)
      make_picture 16 64
      hunt_arguments=(-- cwebp -quiet -mt input.pam -o -)
      ;;
    imagemagick)
      # It uses a share of this that grows with the picture's height: here, three threads.
      export OMP_NUM_THREADS=64
      make_picture 4 448
      hunt_arguments=(--module libMagickCore --module libgomp --
        "$(compgen -G '/usr/bin/convert-im?.q16')" input.pam
        -blur 0x1 -resize 50%x100% -equalize -colorspace gray -negate pam:-)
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

# make_video WIDTH HEIGHT FRAMES [FLASHES]: a pattern that drifts. If FLASHES is 1, every second row of
# macroblocks is flat and changes its brightness, so that it cannot be predicted.
make_video() {
  LC_ALL=C awk -v width="$1" -v height="$2" -v frames="$3" -v flashes="${4:-0}" 'BEGIN {
    printf "YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420\n", width, height
    for (frame = 0; frame < frames; frame++) {
      print "FRAME"
      for (y = 0; y < height * 3 / 2; y++)
        for (x = 0; x < width; x++)
          if (flashes && y < height && y % 32 < 16) printf "%c", frame % 2 ? 220 : 20
          else printf "%c", 32 + ((x + frame) * 3 + (y + 2 * frame) * (x % 16 < 8 ? 2 : 5)) % 90
    }
  }' >input.y4m
}

# make_picture WIDTH HEIGHT, with transparency.
make_picture() {
  LC_ALL=C awk -v width="$1" -v height="$2" 'BEGIN {
    printf "P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n", width, height
    for (y = 0; y < height; y++)
      for (x = 0; x < width; x++)
        printf "%c%c%c%c", 32 + x % 90, 32 + y % 90, 32 + x * y % 90, 120 - x % 8
  }' >input.pam
}

# One below the range that the kernel hands out to clients.
free_port() {
  local port=$((20000 + RANDOM % 10000))
  while [[ $(ss -Htan "sport = :$port") ]]; do port=$((port + 1)); done
  echo "$port"
}

# start_http_server PORT serves served.txt on loopback, with ranges. Sets `http_port` and `http_pid`.
start_http_server() {
  make_text 400000
  mv input.txt served.txt
  busybox httpd -f -p "127.0.0.1:$1" &
  http_port=$1 http_pid=$!
  until [[ $(ss -Hltnp "sport = :$1") == *"pid=$http_pid,"* ]]; do
    kill -0 "$http_pid" 2>/dev/null || return
    sleep 0.05
  done
}
