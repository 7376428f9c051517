package dev.deadheat.model.launch;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the program is started.
 *
 * @param input the file that each run gets as standard input; null for none
 * @param reset a shell command that runs before each run
 * @param client a shell command that runs once the program listens, and whose end ends the run
 * @param modules those to patch; if empty, all of a prebuilt program and none of a source build
 * @param isPrebuilt whether the probe is preloaded, because the program was built without it
 * @param isFuzzed whether each run's options bring its input, for {@code @@} or standard input
 * @param guest the kernel under test; null if the program itself is
 */
public record Launch(
    List<String> command,
    Path directory,
    @Nullable Path input,
    @Nullable String reset,
    @Nullable String client,
    List<String> modules,
    boolean isPrebuilt,
    boolean isFuzzed,
    TestSetting test,
    @Nullable Guest guest) {
  /** In an argument of a fuzzed program, it stands for the path of the input. */
  public static final String PLACE_OF_INPUT = "@@";

  public boolean namesInput() {
    return Stream.concat(command.stream().skip(1), Stream.ofNullable(client))
        .anyMatch(word -> word.contains(PLACE_OF_INPUT));
  }

  public Launch as(TestSetting other) {
    return new Launch(
        command, directory, input, reset, client, modules, isPrebuilt, isFuzzed, other, guest);
  }

  /** A test of a suite, with nothing else special. */
  public static Launch ofTest(
      List<String> command, Path directory, List<String> modules, TestSetting test) {
    return new Launch(command, directory, null, null, null, modules, false, false, test, null);
  }

  /** The first words, and then those that choose its case. */
  public Launch selecting(List<String> first, List<String> selection) {
    return startedAs(Stream.concat(first.stream(), selection.stream()).toList(), directory)
        .as(test.selecting(selection));
  }

  public Launch named(String name) {
    return as(test.named(name));
  }

  public Launch prebuilt(boolean is) {
    return new Launch(command, directory, input, reset, client, modules, is, isFuzzed, test, guest);
  }

  public Launch reading(@Nullable Path other) {
    return new Launch(
        command, directory, other, reset, client, modules, isPrebuilt, isFuzzed, test, guest);
  }

  public Launch startedAs(List<String> other, Path in) {
    return new Launch(other, in, input, reset, client, modules, isPrebuilt, isFuzzed, test, guest);
  }
}
