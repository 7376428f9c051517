package dev.deadheat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Keeps the probe's layers of docs/architecture.md. A unit is a header with its source file. */
class ProbeLayersTest {
  private static final Path PROBE = Shell.HOME.resolve("probe");
  private static final Pattern INCLUDE = Pattern.compile("#include \"(.+)\\.\\w+\"");
  private static final int LARGEST_CYCLE = 5;

  /** Each may include itself and those before it. */
  private static final List<String> LAYERS =
      List.of(
          "base/",
          "ipc/",
          "state/",
          "detect/",
          "sched/",
          "hooks/tsan/",
          "hooks/binary/",
          "hooks/libc/",
          "forkserver/",
          "startup");

  /** These are built apart from the probe, and may include only base/ and each other. */
  private static final List<String> APART = List.of("kernel/", "harness/");

  private static final Map<String, Set<String>> includes = new TreeMap<>();

  @BeforeAll
  static void readIncludes() throws IOException {
    try (Stream<Path> files = Files.walk(PROBE)) {
      for (Path file : files.filter(each -> each.toString().matches(".*\\.([chS]|def)")).toList()) {
        String unit = PROBE.relativize(file).toString().replaceFirst("\\.\\w+$", "");
        Set<String> included = includes.computeIfAbsent(unit, _ -> new TreeSet<>());
        INCLUDE.matcher(Files.readString(file)).results().forEach(it -> included.add(it.group(1)));
      }
    }
    assertThat(includes.get("sched/scheduler")).contains("sched/policy");
  }

  @Test
  void aFolderIncludesOnlyThoseBeforeIt() {
    includes.forEach(
        (unit, included) -> {
          List<String> allowed = allowedFor(unit);
          assertThat(included)
              .as("what %s includes", unit)
              .allMatch(other -> allowed.stream().anyMatch(other::startsWith), "in " + allowed);
        });
  }

  @Test
  void cyclesAreSmallAndStayInOneFolder() {
    Map<String, Set<String>> reach = new TreeMap<>();
    includes.keySet().forEach(unit -> reach.put(unit, reachableFrom(unit)));
    reach.forEach(
        (unit, reached) -> {
          List<String> cycle = reached.stream().filter(it -> reach.get(it).contains(unit)).toList();
          assertThat(cycle).hasSizeLessThanOrEqualTo(LARGEST_CYCLE);
          assertThat(cycle.stream().map(it -> PROBE.resolve(it).getParent()).distinct())
              .as("the folders of %s", cycle)
              .hasSize(1);
        });
  }

  private static List<String> allowedFor(String unit) {
    for (int i = 0; i < LAYERS.size(); i++) {
      if (unit.startsWith(LAYERS.get(i))) {
        return LAYERS.subList(0, i + 1);
      }
    }
    List<String> own = APART.stream().filter(unit::startsWith).toList();
    assertThat(own).as("the layer of %s", unit).hasSize(1);
    return List.of(LAYERS.getFirst(), own.getFirst());
  }

  private static Set<String> reachableFrom(String unit) {
    Set<String> reached = new TreeSet<>(Set.of(unit));
    for (Deque<String> open = new ArrayDeque<>(reached); !open.isEmpty(); ) {
      includes.get(open.pop()).stream().filter(reached::add).forEach(open::push);
    }
    return reached;
  }
}
