package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.run.Input;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputFolderTest {
  @TempDir Path folder;

  private void write(String name, String content) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(requireNonNull(file.getParent()));
    Files.writeString(file, content);
  }

  private static List<String> read(Path path) {
    return InputFolder.read(path).stream().map(input -> new String(input.bytes(), UTF_8)).toList();
  }

  @Test
  void readsFoldersBelowInOrderAndEachContentOnce() throws IOException {
    write("b/id:000001,src:000000 copy", "two");
    write("a", "one");
    write("c", "one");
    write("d", "");
    write("README.txt", "words");
    write(".git/HEAD", "ref");
    write("queue/x", "three");
    Files.createSymbolicLink(folder.resolve("loop"), folder);
    Files.createSymbolicLink(folder.resolve("broken"), folder.resolve("gone"));

    assertThat(read(folder)).containsExactly("one", "two", "three");
    assertThat(read(folder.resolve("a"))).containsExactly("one");
  }

  @Test
  void takesTheQueuesAndCrashesOfAnAflOutputFolder() throws IOException {
    for (String instance : List.of("main", "other")) {
      write(instance + "/fuzzer_stats", "start_time : 1");
      write(instance + "/cmdline", "./app");
      write(instance + "/hangs/id:000000", "hang");
      write(instance + "/queue/.state/auto_extras/auto_000000", "token");
      write(instance + "/queue/id:000000,time:0,execs:0,orig:seed", instance);
    }
    write("main/crashes/README.txt", "Command line used");
    write("main/crashes/id:000000,sig:11", "crash");

    assertThat(read(folder)).containsExactly("main", "crash", "other");
    assertThat(read(folder.resolve("other"))).containsExactly("other");
  }

  @Test
  void refusesAMissingAnEmptyAndATooLargeOne() throws IOException {
    assertThatThrownBy(() -> read(folder.resolve("gone")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("cannot find the inputs folder");
    write("empty", "");
    assertThatThrownBy(() -> read(folder)).hasMessageContaining("holds no input");
    write("largest", "x".repeat(Input.MOST_BYTES));
    assertThat(read(folder)).hasSize(1);
    write("huge", "x".repeat(Input.MOST_BYTES + 1));
    assertThatThrownBy(() -> read(folder)).hasMessageContaining("huge is larger than 1 MB");
  }
}
