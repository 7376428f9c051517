package dev.deadheat.report;

import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VariableChange;
import java.nio.file.Path;
import java.util.List;

/** Shows every command of a schedule, which may come from someone else. */
public final class LaunchText {
  private LaunchText() {}

  /** Whole lines, in which nothing is left for a terminal to obey. */
  public static String of(Launch launch) {
    TestSetting test = launch.test();
    StringBuilder text =
        new StringBuilder(
            line("running", launch.command(), launch.directory(), test.environment()));
    if (launch.reset() != null) {
      text.append("  --reset ").append(Text.quoted(launch.reset())).append('\n');
    }
    if (launch.client() != null) {
      text.append("  --client ").append(Text.quoted(launch.client())).append('\n');
    }
    test.setUp().forEach(fixture -> text.append(line("  set-up", fixture)));
    test.cleanUp().forEach(fixture -> text.append(line("  clean-up", fixture)));
    return text.toString();
  }

  private static String line(String role, TestSetting.Fixture fixture) {
    return line(role, fixture.command(), fixture.directory(), fixture.environment());
  }

  private static String line(
      String role, List<String> command, Path directory, List<VariableChange> environment) {
    List<String> changes = environment.stream().map(VariableChange::text).toList();
    return "%s: %s  (in %s%s)\n"
        .formatted(
            role,
            Text.quoted(command),
            Text.quoted(directory.toString()),
            changes.isEmpty() ? "" : ", with " + Text.quoted(changes));
  }
}
