package dev.deadheat.replay;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replay and verify after an edit and a rebuild, which overwrites the hunted program. */
class VerifyTest {
  private static final String VERSIONS = " // in: ";

  /** Moves every line, and every instruction. */
  private static final String UNRELATED =
      "int calls;\n\nint count_call(void) {\n    return ++calls;\n}\n\n";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void setUp() {
    shell = Shell.in(folder).warm();
  }

  private static String version(String example, String name) throws IOException {
    return Files.readAllLines(Shell.HOME.resolve("src/test/resources/fixes/" + example + ".c"))
        .stream()
        .filter(
            line ->
                !line.contains(VERSIONS) || line.substring(line.indexOf(VERSIONS)).contains(name))
        .collect(Collectors.joining("\n", "", "\n"));
  }

  private Path build(String source, Object... flags) {
    shell.write("app.c", source);
    shell.run(Shell.CC, flags, "-pthread", "app.c", "-o", "app").expect(0);
    return folder.resolve("app");
  }

  private Hunt reproduce(String example) throws IOException {
    return Hunt.run(shell, "reproduce", build(version(example, "buggy"), "-g")).expect(66);
  }

  private String verify(String source, int status) {
    return shell
        .run(Shell.DEADHEAT, "verify", "--runs", 60, "out", "--", build(source, "-g"))
        .expect(status)
        .out()
        .replaceAll("\\s+", " ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"check_then_use", "lost_update", "freed_entry", "lost_wakeup", "lock_order"})
  void onlyTheTrueFixVerifies(String example) throws IOException {
    String id = reproduce(example).findings().getFirst().required("id").asText();

    assertThat(verify(version(example, "fixed"), 0))
        .contains(
            "fixed: ",
            "[" + id + "] the order is now impossible",
            "on the lock that",
            "verified 1 of 1");
    assertThat(verify(version(example, "narrowed"), 66)).contains("NOT FIXED", "verified 0 of 1");
    assertThat(verify(UNRELATED + version(example, "buggy"), 66))
        .contains("[" + id + "] still fails")
        .containsPattern("found again: [^\\[]*\\[" + id + "]");
  }

  @Test
  void theSearchCatchesWhatTheSavedOrderCannot() throws IOException {
    reproduce("freed_entry");

    assertThat(verify(version("freed_entry", "narrowed"), 66))
        .contains("the order is now impossible", "but another order near it fails: use-after-free");
  }

  @Test
  void pointsThatAreGoneAreNoPass() throws IOException {
    Hunt hunt = reproduce("check_then_use");
    Path schedule = hunt.schedule(hunt.findings().getFirst());
    String emptied = version("check_then_use", "buggy").replace("current_log = NULL;", "");

    assertThat(verify(emptied, 2)).contains("NOT TESTED", "verified 0 of 1");
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule).expect(2).err())
        .contains("points are gone", "no counterpart for the write of `current_log` in unmount");
    build(version("check_then_use", "fixed"));
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule).expect(2).err())
        .contains("Build it with -g");
  }

  @Test
  void aScheduleWithoutAnchorsServesOnlyItsOwnBuild() throws IOException {
    Hunt hunt = reproduce("check_then_use");
    ObjectNode saved =
        (ObjectNode)
            new ObjectMapper().readTree(hunt.schedule(hunt.findings().getFirst()).toFile());
    Path old = shell.write("old.json", saved.without(List.of("anchors", "storySteps")).toString());

    shell.run(Shell.DEADHEAT, "replay", old, "--native").expect(66);
    build(version("check_then_use", "fixed"), "-g");
    assertThat(shell.run(Shell.DEADHEAT, "replay", old).expect(2).err())
        .contains("another program or build", "nothing was tested");
  }
}
