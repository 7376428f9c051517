package dev.deadheat.cli;

import dev.deadheat.model.HuntResult;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Shows a result, and decides the exit status. */
final class Publication {
  /**
   * Prints the result.
   *
   * @param directory the one that printed commands start from
   * @param schedules gives the schedule of each finding's id
   * @param reports the saved reports that the result comes from
   */
  void show(
      HuntResult result, Path directory, Function<String, Path> schedules, List<Path> reports) {
    System.out.print(Terminals.reportIn(directory).render(result, schedules, reports));
  }

  int status(HuntResult result) {
    return result.findings().isEmpty() ? Main.NOTHING_FOUND : Main.FOUND;
  }
}
