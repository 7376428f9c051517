package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgressTest {
  @TempDir Path folder;

  @Test
  void onlyATerminalGetsTheLiveLine() {
    Shell shell = Shell.in(folder).env("DEADHEAT", Shell.DEADHEAT.toString());
    Path program = Snippets.build(shell, "int main(void) { both(nothing, nothing); }");
    String onTerminal =
        shell
            .run("script", "-qec", "\"$DEADHEAT\" hunt --runs 50 ./program", "/dev/null")
            .expect(0)
            .out();
    assertThat(onTerminal)
        .contains(
            "\r\033[K0 s", "runs/s", "call pairs", "to try", "last news", "\r\033[KFound no race");
    assertThat(Hunt.run(shell, "hunt", "--runs", 50, program).expect(0).result().err()).isEmpty();
  }
}
