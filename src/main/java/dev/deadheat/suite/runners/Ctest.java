package dev.deadheat.suite.runners;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.os.Subprocess;
import dev.deadheat.store.CmakeCache;
import dev.deadheat.suite.TestList;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tests of a CMake build folder.
 *
 * @param configuration null for the one with the most tests built
 * @param filters ctest's own options
 */
public record Ctest(@Nullable String configuration, List<String> filters) implements TestRunner {
  private static final Tool CTEST = new Tool("ctest", "Install CMake (apt-get install cmake)");

  @Override
  public boolean isOf(Path folder) {
    return Files.exists(folder.resolve("CTestTestfile.cmake"))
        || Files.exists(folder.resolve("CMakeCache.txt"));
  }

  @Override
  public List<String> command(Path folder) {
    return List.of("ctest", "--test-dir", folder.toAbsolutePath().normalize().toString());
  }

  @Override
  public TestList list(Path folder, List<String> modules, Supervisor supervisor) {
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
    return new CtestListing(build, listed).tests(modules, supervisor);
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
    List<String> arguments =
        Stream.concat(Stream.of("--show-only=json-v1"), options.stream()).toList();
    Subprocess ctest = CTEST.run(arguments, build, "the listing of the tests", supervisor);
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
}
