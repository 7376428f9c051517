package dev.deadheat.suite.cases;

import dev.deadheat.model.launch.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The harness of Rust's {@code #[test]}. */
final class Libtest implements Framework {
  private static final String ENDING = ": test";

  /** With one, some versions run a case on the main thread, and others do not. */
  private static final String THREADS = "--test-threads=2";

  @Override
  public boolean isIn(List<String> libraries, String constants) {
    return constants.contains("Run ignored and not ignored tests");
  }

  @Override
  public List<String> list(Launch launch, Lister lister) {
    List<String> all = namesIn(lister.run(launch, "--list").out());
    if (runsIgnored(launch)) {
      return all;
    }
    Set<String> ignored = Set.copyOf(namesIn(lister.run(launch, "--list", "--ignored").out()));
    return all.stream().filter(name -> !ignored.contains(name)).toList();
  }

  private static List<String> namesIn(String listing) {
    return listing
        .lines()
        .filter(line -> line.endsWith(ENDING))
        .map(line -> line.substring(0, line.length() - ENDING.length()))
        .toList();
  }

  private static boolean runsIgnored(Launch launch) {
    return launch.command().contains("--ignored") || launch.command().contains("--include-ignored");
  }

  @Override
  public Launch choosing(Launch launch, List<String> cases) {
    List<String> words = new ArrayList<>(List.of(THREADS, "--exact"));
    if (runsIgnored(launch)) {
      words.add("--include-ignored");
    }
    words.addAll(cases);
    return launch.selecting(launch.command().subList(0, 1), words);
  }

  @Override
  public int baseThreads() {
    return 2;
  }
}
