# shellcheck shell=bash
# Finds JDK 25, and says how Deadheat's JVM is started.
: "${home:?}"

jdk_cache=${XDG_CACHE_HOME:-${HOME:-$home/target}/.cache}/deadheat
jar=$home/target/deadheat.jar
aot_cache=$home/target/deadheat.aot

# The optimising compiler costs a hunt more than it saves: most time goes to the program under test.
# The quick one costs so little that it may start early.
# Standard output belongs to the report, and an AOT cache that does not fit is not worth a word.
# Most commands are short: compiling all that the training ran, or a class for each reflective call
# of Jackson's, would take longer than it saves.
jvm_options=(
  -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.3
  -XX:-UsePerfData -XX:+DisplayVMOutputToStderr
  -Xlog:disable '-Xlog:all=warning,aot*=off,cds*=off:stderr'
  -XX:+UnlockDiagnosticVMOptions -XX:-AOTReplayTraining -Djdk.reflect.useNativeAccessorOnly=true
  "-Ddeadheat.home=$home"
)

is_jdk_25() {
  [[ -x $1/bin/javac && -r $1/release && $(<"$1/release") == *JAVA_VERSION=\"25[.\"]* ]]
}

# Sets `jdk`.
find_jdk() {
  for jdk in "${JAVA_HOME:-}" /usr/lib/jvm/*25* "$jdk_cache"/{conda,debian/usr}/lib/jvm{,/*25*}; do
    is_jdk_25 "$jdk" && return
  done
  jdk=$(command -v javac) && jdk=$(readlink -f "$jdk") && jdk=${jdk%/bin/javac} && is_jdk_25 "$jdk"
}

# The JVM decodes file names by the locale. The program under test gets the user's own back.
use_utf8() {
  export DEADHEAT_USER_LC_ALL=${LC_ALL:-}
  export LC_ALL=C.UTF-8
}

# JDK 25 would run the old classes of a cache that is older than the jar.
aot_cache_is_fresh() {
  [[ $aot_cache -nt $jar ]]
}

# Records what a small hunt and its replay load. A failure only costs start-up time.
train_aot_cache() {
  local scratch
  scratch=$(mktemp -d)
  rm -f "$aot_cache"
  (
    cd "$scratch" || exit
    use_utf8
    timeout 600 "$jdk/bin/java" "${jvm_options[@]}" -XX:AOTCacheOutput=trained.aot -cp "$jar" \
      dev.deadheat.cli.Training "$home/examples/null_after_check.c"
    # Two moves, so that no launcher sees a half-copied file.
    (($? == 66)) && mv trained.aot "$aot_cache.new" && mv "$aot_cache.new" "$aot_cache"
  ) </dev/null >"$home/target/training.log" 2>&1 || true
  rm -rf "$scratch"
}

run_maven() {
  JAVA_HOME=$jdk LC_ALL=C.UTF-8 \
    MAVEN_OPTS="-XX:+UseSerialGC -XX:TieredStopAtLevel=1 --enable-native-access=ALL-UNNAMED \
--sun-misc-unsafe-memory-access=allow ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress --file "$home/pom.xml" "$@"
}
