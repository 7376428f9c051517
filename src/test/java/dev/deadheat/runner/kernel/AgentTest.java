package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The agent outside a guest. Even with no guard it could do no harm here: it runs for an
 * unprivileged user, in new namespaces, and in a root folder that has only itself and its
 * libraries.
 */
class AgentTest {
  private static final List<String> NAMESPACES =
      List.of("unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"true, false", "false, true"})
  void refusesUnlessItIsProcessOneAndHasTheGuestsSetup(boolean isProcessOne, boolean hasSetup)
      throws IOException {
    Shell shell = Shell.in(folder);
    List<String> unprivileged =
        Files.getAttribute(folder, "unix:uid").equals(0)
            ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
            : List.of();
    assumeTrue(shell.run(unprivileged, NAMESPACES, "true").status() == 0);
    Files.copy(Shell.HOME.resolve("target/probe/deadheat-agent"), folder.resolve("agent"));
    shell.run("sh", "-c", "cp --parents $(ldd agent | grep -o '/[^ ]*') .").expect(0);
    if (hasSetup) {
      shell.write("deadheat/setup", "");
    }
    shell.run("chmod", "-R", "a+rwx", ".").expect(0);

    List<String> parent = isProcessOne ? List.of() : List.of("unshare", "--fork");
    Shell.Result result = shell.run(unprivileged, NAMESPACES, parent, "--root=.", "/agent");

    assertThat(result.expect(2).err()).contains("only as process 1 of Deadheat's guest");
    // Its first deed would be to make this.
    assertThat(folder.resolve("dev")).doesNotExist();
  }
}
