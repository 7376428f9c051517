package dev.deadheat.suite.cases;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Scratch;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.process.PytestPlugin;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.TestList.Member;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tests that a command of pytest collects. Each file is a whole. */
public final class PytestCases {
  private static final Duration LISTING_LIMIT = Duration.ofMinutes(10);

  /** Of pytest's ExitCode. */
  private static final int COLLECTION_FAILED = 2;

  private static final int NO_TESTS = 5;

  /** What the plugin writes. {@code paths} are the command's words that name tests. */
  record Listing(String python, List<String> paths, List<String> tests) {}

  private final Launch launch;
  private final Listing listing;

  private PytestCases(Launch launch, Listing listing) {
    this.launch = launch;
    this.listing = listing;
  }

  /**
   * Has pytest collect.
   *
   * @throws BadInputException if it cannot, or finds no test
   */
  public static PytestCases list(Launch launch, Supervisor supervisor) {
    try (Scratch scratch = Scratch.onDisk()) {
      Path file = scratch.path().resolve("tests.json");
      List<VariableChange> changes = new ArrayList<>(PytestPlugin.install(scratch.path()));
      changes.add(VariableChange.setting(PytestPlugin.LISTING, file.toString()));
      List<String> command =
          Stream.concat(launch.command().stream(), Stream.of("--collect-only", "-q")).toList();
      Subprocess pytest =
          Subprocess.run(command, launch.directory(), changes, LISTING_LIMIT, supervisor::mustStop);
      if (pytest.status() != 0 && supervisor.mustStopSoon()) {
        throw supervisor.stoppedIn("the listing of the tests");
      }
      if (pytest.status() != 0 || !Files.exists(file)) {
        throw new BadInputException(complaint(pytest, command.getFirst()));
      }
      return new PytestCases(launch, new ObjectMapper().readValue(file.toFile(), Listing.class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String complaint(Subprocess pytest, String python) {
    if (pytest.status() == Subprocess.NOT_STARTED) {
      return "cannot start " + python + ". Install Python, or name yours with --python.";
    }
    if (pytest.err().contains("No module named pytest")) {
      return python + " has no pytest. Install it there, or name another Python with --python.";
    }
    if (pytest.status() == NO_TESTS) {
      return "pytest collects no test. See what pytest --collect-only lists, with the same"
          + " filters.";
    }
    String errors =
        pytest
            .out()
            .lines()
            .filter(line -> line.startsWith("E  ") || line.startsWith("ERROR "))
            .collect(Collectors.joining("\n"));
    return "pytest cannot collect the tests. Build the extension, and see that pytest"
        + " --collect-only works.\n"
        + (pytest.status() == COLLECTION_FAILED && !errors.isEmpty()
            ? new Subprocess(0, errors, "").lastWords()
            : pytest.lastWords());
  }

  /** Its command is the interpreter's own file, and not a script such as pyenv's that finds it. */
  public PytestCases direct() {
    List<String> command = new ArrayList<>(launch.command());
    command.set(0, listing.python());
    return new PytestCases(launch.startedAs(command, launch.directory()), listing);
  }

  public TestList tests() {
    Map<String, List<String>> byFile =
        listing.tests().stream()
            .distinct()
            .collect(
                Collectors.groupingBy(
                    test -> test.split("::", 2)[0], LinkedHashMap::new, Collectors.toList()));
    List<Member> members = new ArrayList<>();
    byFile.forEach(
        (file, tests) -> {
          String whole = tests.size() > 1 ? file + " (whole)" : null;
          for (String test : tests) {
            members.add(new Member(choosing(List.of(test), test), false, whole, false, 1));
          }
          if (whole != null) {
            boolean namesCases = listing.paths().stream().anyMatch(path -> path.contains("::"));
            Launch all = choosing(namesCases ? tests : List.of(file), whole);
            members.add(new Member(all, true, null, false, 1));
          }
        });
    return new TestList(members, List.of());
  }

  /** Another Python needs all the words, so all are the selection. */
  private Launch choosing(List<String> tests, String name) {
    List<String> words = new ArrayList<>(launch.command().subList(1, launch.command().size()));
    listing.paths().forEach(path -> words.reversed().remove(path));
    words.addAll(tests);
    return launch.selecting(launch.command().subList(0, 1), words).named(name);
  }
}
