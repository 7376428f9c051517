package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each mistake gets one message that names the cause, and status 2. */
class BadInputTest {
  private static final String CRASHES = Snippets.RACE + "int main(void) { race(); }";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private void refuses(String cause, Object... words) {
    Shell.Result result = shell.run(Shell.DEADHEAT, words).expect(2);
    assertThat(result.err().replaceFirst("^running: .*\n", ""))
        .startsWith("deadheat: ")
        .contains(cause)
        .doesNotContain("Exception", "\tat ");
    assertThat(result.out()).isEmpty();
  }

  @Test
  void wrongUsage() {
    refuses("subcommand");
    refuses("PROGRAM", "hunt");
    refuses("no length of time", "hunt", "--time", "soon", "true");
    refuses("more than 0", "hunt", "--runs", "0", "true");
    refuses("--strategy", "hunt", "--strategy", "luck", "true");
  }

  @Test
  void programsThatCannotRun() throws IOException {
    refuses("cannot find the program", "hunt", "./absent");
    refuses("is not a file", "hunt", ".");
    refuses("not executable", "hunt", shell.write("notes", "text"));
    refuses("error: ", "hunt", shell.write("broken.c", "int main( {"));
    Path script = shell.write("script", "#!/bin/sh\r\nexit\r\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    refuses("CRLF", "hunt", script);

    Path program = Snippets.build(shell, CRASHES);
    refuses("--reset command ended with status 3", "hunt", "--reset", "exit 3", program);
    byte[] elf = Files.readAllBytes(program);
    int machineField = 18;
    elf[machineField] = (byte) 183;
    refuses("x86-64", "hunt", Files.write(program, elf));
  }

  @Test
  void aMissingLibraryIsNamed() {
    shell.run("gcc", "-shared", shell.write("gone.c", "int gone;"), "-o", "libgone.so").expect(0);
    refuses(
        "libgone.so",
        "hunt",
        Snippets.build(shell, "extern int gone; int main(void) { return gone; }", "-L.", "-lgone"));
  }

  @Test
  void outFoldersThatCannotBeUsed() {
    Path program = Snippets.build(shell, CRASHES);
    refuses("it is a file", "hunt", "--out", program, program);
    refuses("cannot write to /proc/none", "hunt", "--out", "/proc/none", program);
    Path foreign = shell.write("theirs/report.json", "{\"sales\": 3}");
    refuses("would be replaced", "hunt", "--out", "theirs", program);
    assertThat(foreign).hasContent("{\"sales\": 3}");
  }

  @Test
  void aNewHuntKeepsEarlierSchedulesAndOtherFiles() throws IOException {
    Path program = Snippets.build(shell, CRASHES);
    Hunt first = Hunt.run(shell, "reproduce", program);
    Path schedule = first.schedule(first.findings().getFirst());
    String saved = Files.readString(schedule);
    Path notes = Files.writeString(schedule.resolveSibling("notes.txt"), "mine");
    Hunt second = Hunt.run(shell, "reproduce", "--seed", 2, program);
    assertThat(second.schedule(second.findings().getFirst())).exists().isNotEqualTo(schedule);
    assertThat(schedule).hasContent(saved);
    assertThat(notes).hasContent("mine");
  }

  @Test
  void schedulesThatDoNotFit() throws IOException {
    Path program = Snippets.build(shell, CRASHES);
    Hunt hunt = Hunt.run(shell, "reproduce", program);
    Path schedule = hunt.schedule(hunt.findings().getFirst());
    String text = Files.readString(schedule);
    refuses("cannot read the schedule", "replay", "absent.json");
    refuses(
        "not valid JSON", "replay", shell.write("cut.json", text.substring(0, text.length() / 2)));
    refuses("is no schedule", "replay", hunt.out().resolve("report.json"));
    refuses(
        "later Deadheat",
        "replay",
        shell.write("new.json", text.replaceFirst("\"format\" : \\d+", "\"format\" : 99")));

    Path moved = Files.move(program, folder.resolve("moved"));
    refuses("is gone", "replay", schedule);
    Path resaved = shell.write("resaved.json", "\uFEFF" + text.replace("\n", "\r\n\r\n"));
    Shell.Result replayed = shell.run(Shell.DEADHEAT, "replay", resaved, "--", moved).expect(66);
    assertThat(replayed.out()).endsWith("reproduced 1 of 1\n");
    assertThat(replayed.err()).startsWith("running: " + moved);
    refuses(
        "another program", "replay", schedule, "--", Snippets.build(shell, "int main(void) {}"));
  }
}
