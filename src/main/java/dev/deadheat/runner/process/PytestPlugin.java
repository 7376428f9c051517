package dev.deadheat.runner.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** Puts deadheat_pytest.py into a run of pytest. */
public final class PytestPlugin {
  /** With this variable the probe waits until the plugin calls it. */
  static final String LATE_START = "DEADHEAT_STARTS_LATE";

  /** With this one the plugin lists the tests in the file that it names. */
  public static final String LISTING = "DEADHEAT_PYTEST_LISTING";

  private static final String MODULE = "deadheat_pytest";
  private static final Pattern SCRIPT = Pattern.compile("py\\.?test(-[.\\d]+)?");
  private static final Pattern PYTHON = Pattern.compile("python[.\\d]*[dt]*");

  /** These make Python ignore the variables that bring the plugin in. */
  private static final List<String> ISOLATING = List.of("-I", "-E");

  private PytestPlugin() {}

  /** Whether the command is pytest's script, or {@code python -m pytest}. */
  public static boolean serves(Launch launch) {
    List<String> command = launch.command();
    String program = LoadedModule.fileName(command.getFirst());
    int module = Collections.indexOfSubList(command, List.of("-m", "pytest"));
    return launch.client() == null
        && !launch.isFuzzed()
        && (SCRIPT.matcher(program).matches()
            || (PYTHON.matcher(program).matches()
                && module > 0
                && Collections.disjoint(command.subList(0, module), ISOLATING)));
  }

  /** Writes it below the folder, and gives the changes that make pytest load it. */
  public static List<VariableChange> install(Path scratch) {
    try (InputStream source = PytestPlugin.class.getResourceAsStream(MODULE + ".py")) {
      Path folder = Files.createDirectory(scratch.resolve("python"));
      Files.copy(requireNonNull(source), folder.resolve(MODULE + ".py"));
      return List.of(
          new VariableChange(
              "PYTHONPATH", VariableChange.Operation.PATH_LIST_PREPEND, folder.toString()),
          VariableChange.setting("PYTEST_PLUGINS", MODULE + others()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String others() {
    String plugins = System.getenv().getOrDefault("PYTEST_PLUGINS", "");
    return plugins.isEmpty() ? "" : "," + plugins;
  }
}
