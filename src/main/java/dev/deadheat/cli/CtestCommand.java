package dev.deadheat.cli;

import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "ctest", description = "Hunts the tests that CTest lists, within one budget.")
final class CtestCommand extends SuiteCommand {
  @Parameters(paramLabel = "BUILD_DIR", description = "The folder that cmake has built in.")
  Path build = Path.of("");

  @Mixin CtestOptions ctest = new CtestOptions();

  @Override
  public Integer call() {
    return hunt(ctest.runner(List.of()), build);
  }
}
