package dev.deadheat.suite;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Subprocess;
import dev.deadheat.store.CmakeCache;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks ctest for the tests of a build folder, and says how each is started. */
public final class Ctest {
  /** deadheat_add_replay_test gives its tests this label. */
  private static final String REPLAY_LABEL = "deadheat-replay";

  private static final Duration LISTING_LIMIT = Duration.ofMinutes(10);

  private final Path build;
  private final Set<CtestEntry> entries = new LinkedHashSet<>();
  private final List<CtestEntry> fixtures;

  private Ctest(Path build, List<CtestEntry> listed) {
    this.build = build;
    Map<String, CtestEntry> unplaced = new HashMap<>();
    listed.forEach(entry -> unplaced.putIfAbsent(entry.name, entry));
    listed.forEach(entry -> place(entry, unplaced));
    fixtures =
        entries.stream().filter(entry -> !entry.serves().isEmpty() && !entry.isDisabled()).toList();
  }

  /** After those that it depends on. */
  private void place(CtestEntry entry, Map<String, CtestEntry> unplaced) {
    unplaced.remove(entry.name, entry);
    for (String name : entry.list("DEPENDS")) {
      CtestEntry earlier = unplaced.get(name);
      if (earlier != null) {
        place(earlier, unplaced);
      }
    }
    entries.add(entry);
  }

  /**
   * Lists the tests.
   *
   * @param configuration null for the first that is built
   * @param filters ctest's own options
   * @param modules those to patch in each test
   * @throws BadInputException if there is no test
   */
  public static TestList list(
      Path folder,
      @Nullable String configuration,
      List<String> filters,
      List<String> modules,
      Supervisor supervisor) {
    Path build = folder.toAbsolutePath();
    if (!Files.isDirectory(build)) {
      throw new BadInputException(folder + " is not a folder. Name the one that cmake builds in.");
    }
    List<String> configurations =
        configuration != null
            ? List.of(configuration)
            : CmakeCache.around(build).map(CmakeCache::configurations).orElse(List.of());
    List<CtestEntry> listed = configuration == null ? ask(build, filters, supervisor) : List.of();
    for (String each : configurations) {
      // A test that only runs a tool has its command in every configuration, so the most win.
      List<CtestEntry> other =
          ask(build, Stream.concat(Stream.of("-C", each), filters.stream()).toList(), supervisor);
      listed = listed.isEmpty() || builtAmong(other) > builtAmong(listed) ? other : listed;
    }
    if (listed.isEmpty()) {
      throw new BadInputException(whyEmpty(folder, !filters.isEmpty()));
    }
    return new Ctest(build, listed).tests(modules, supervisor);
  }

  private static long builtAmong(List<CtestEntry> entries) {
    return entries.stream().filter(entry -> !entry.command.isEmpty()).count();
  }

  private static String whyEmpty(Path folder, boolean isFiltered) {
    if (Files.exists(folder.resolve("CTestTestfile.cmake"))) {
      return isFiltered
          ? "no test in " + folder + " passes the filters. ctest -N lists them all."
          : "ctest lists no test in " + folder + ". Turn on the project's tests, and build them.";
    }
    return Files.exists(folder.resolve("CMakeCache.txt"))
        ? folder
            + " has no CTestTestfile.cmake. Turn on the project's tests, or name the subfolder that"
            + " has one."
        : folder + " is no build folder of CMake's. Name the one that you gave to cmake -B.";
  }

  private static List<CtestEntry> ask(Path build, List<String> options, Supervisor supervisor) {
    List<String> command =
        Stream.concat(Stream.of("ctest", "--show-only=json-v1"), options.stream()).toList();
    Subprocess ctest =
        Subprocess.run(command, build, List.of(), LISTING_LIMIT, supervisor::mustStop);
    if (ctest.status() != 0 && supervisor.mustStopSoon()) {
      throw supervisor.stoppedIn("the listing of the tests");
    }
    if (ctest.status() == Subprocess.NOT_STARTED) {
      throw new BadInputException(
          "cannot start ctest. Install CMake (apt-get install cmake), or add it to PATH.");
    }
    // ctest carries on after a malformed filter.
    if (ctest.out().startsWith("RegularExpression::compile")) {
      throw new BadInputException(
          "a filter is no regular expression. Mend it.\n"
              + ctest.out().lines().findFirst().orElseThrow());
    }
    if (ctest.status() != 0) {
      throw new BadInputException(
          "ctest cannot list the tests. See that ctest -N works.\n" + ctest.lastWords());
    }
    try {
      // The scripts that discover tests may print before the listing.
      int start = ctest.out().lastIndexOf("\n{\n") + 1;
      return new ObjectMapper()
          .readTree(ctest.out().substring(start))
          .path("tests")
          .valueStream()
          .map(CtestEntry::new)
          .toList();
    } catch (JacksonException e) {
      throw new BadInputException("ctest's listing is not JSON. Use CMake 3.14 or later.", e);
    }
  }

  private TestList tests(List<String> modules, Supervisor supervisor) {
    List<Launch> launches = new ArrayList<>();
    List<HuntedTest> others = new ArrayList<>();
    Map<String, Integer> uses = new HashMap<>();
    for (CtestEntry entry : entries) {
      // Tests in different folders may have one name.
      String name = TestList.numbered(entry.name, uses);
      Optional<String> reason = reasonToLeaveOut(entry);
      if (reason.isPresent()) {
        others.add(HuntedTest.without(name, HuntedTest.State.LEFT_OUT, reason.get()));
        continue;
      }
      try {
        launches.add(launchOf(entry, name, modules));
      } catch (IllegalArgumentException e) {
        others.add(HuntedTest.without(name, HuntedTest.State.NOT_HUNTED, e.getMessage() + "."));
      }
    }
    if (launches.isEmpty()) {
      throw SuiteResult.noneHunted(others);
    }
    return new TestList(Googletest.expand(launches, supervisor), others);
  }

  private static Optional<String> reasonToLeaveOut(CtestEntry entry) {
    if (entry.isDisabled()) {
      return Optional.of("it is disabled.");
    }
    if (!entry.serves().isEmpty()) {
      return Optional.of("it is a fixture.");
    }
    if (entry.isBuild()) {
      return Optional.of("it runs a build.");
    }
    return entry.list("LABELS").contains(REPLAY_LABEL)
        ? Optional.of("it replays a schedule.")
        : Optional.empty();
  }

  private Launch launchOf(CtestEntry entry, String name, List<String> modules) {
    if (entry.command.isEmpty()) {
      throw new IllegalArgumentException("its program is not built. Build it with cmake --build");
    }
    Set<String> needed = fixturesOf(entry);
    TestSetting setting =
        new TestSetting(
            name,
            entry.environment(),
            entry.passRule(),
            serving(needed, "FIXTURES_SETUP"),
            serving(needed, "FIXTURES_CLEANUP"));
    return new Launch(
        entry.command,
        entry.directory(build),
        null,
        null,
        null,
        modules,
        false,
        false,
        setting,
        null);
  }

  /** Those that it requires, and those that their own tests require. */
  private Set<String> fixturesOf(CtestEntry entry) {
    Set<String> needed = new HashSet<>(entry.list("FIXTURES_REQUIRED"));
    for (boolean hasGrown = !needed.isEmpty(); hasGrown; ) {
      hasGrown =
          needed.addAll(
              fixtures.stream()
                  .filter(fixture -> !Collections.disjoint(fixture.serves(), needed))
                  .flatMap(fixture -> fixture.list("FIXTURES_REQUIRED").stream())
                  .toList());
    }
    return needed;
  }

  private List<TestSetting.Fixture> serving(Set<String> needed, String role) {
    return fixtures.stream()
        .filter(fixture -> !Collections.disjoint(fixture.list(role), needed))
        .map(
            fixture ->
                new TestSetting.Fixture(
                    fixture.name, fixture.command, fixture.directory(build), fixture.environment()))
        .toList();
  }
}
