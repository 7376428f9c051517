package dev.deadheat.cli;

import dev.deadheat.os.Scratch;
import dev.deadheat.report.Text;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "Tries each target for real, and says how to mend what fails.")
final class DoctorCommand implements Callable<Integer> {
  @Option(
      names = "--kernel",
      paramLabel = "FILE",
      description = "The kernel to boot in QEMU (default: one in /boot).")
  @Nullable Path kernel;

  @Override
  public Integer call() {
    boolean isWell = true;
    try (Scratch scratch = Scratch.onDisk()) {
      for (Supplier<SelfCheck.Result> trial :
          new SelfCheck(Path.of(System.getProperty("deadheat.home")), scratch.path(), kernel)
              .trials()) {
        SelfCheck.Result result = trial.get();
        if (Interruption.hasHappened()) {
          return Main.OWN_FAULT;
        }
        isWell &= result.state() != SelfCheck.State.FAILED;
        System.out.printf(
            "%-8s %-9s %s%n",
            result.state().name().toLowerCase(Locale.ROOT), result.name(), result.feature());
        result.advice().lines().forEach(line -> System.out.print(Text.paragraph(line, 9)));
      }
    }
    return isWell ? Main.NOTHING_FOUND : Main.OWN_FAULT;
  }
}
