package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.binary.kernel.KernelModules;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.model.run.Input;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options that make a kernel the thing under test, and the program its workload. */
final class KernelOptions {
  @Option(
      names = "--kernel",
      paramLabel = "FILE",
      description =
          "Hunt in this bzImage or vmlinux, booted in QEMU, with PROGRAM as its workload.")
  @Nullable Path kernel;

  @Option(
      names = "--trace",
      paramLabel = "PATTERN",
      description =
          "With --kernel: trace its functions that match, such as 'pipe_*'. May be repeated.")
  List<String> patterns = new ArrayList<>();

  @Option(
      names = "--disk",
      paramLabel = "FS",
      description = "With --kernel: start each run in a fresh filesystem of this type.")
  @Nullable String disk;

  /**
   * Null without {@code --kernel}.
   *
   * @param given all options of the command
   */
  @Nullable Guest guest(CommandLine.ParseResult given) {
    if (kernel == null) {
      if (disk != null || !patterns.isEmpty()) {
        throw new BadInputException("--trace and --disk serve a kernel. Add --kernel FILE.");
      }
      return null;
    }
    for (String option : List.of("--reset", "--client", "--checker")) {
      if (given.hasMatchedOption(option)) {
        throw new BadInputException(
            option
                + " does not go with --kernel. Leave it out, and let the workload do that work.");
      }
    }
    if (patterns.contains("") || (disk != null && !disk.matches("[a-z\\d]+"))) {
      throw new BadInputException(
          "--trace takes a pattern such as 'pipe_*', and --disk a filesystem such as ext4.");
    }
    return new Guest(KernelImage.open(kernel).path(), patterns, disk);
  }

  /** Of these names, those that the kernel has a module of. */
  List<String> loadable(Set<String> names) {
    KernelModules available = new KernelModules(KernelImage.open(requireNonNull(kernel)));
    return available.findLoadable(List.copyOf(names)).stream().map(KernelModule::name).toList();
  }

  void checkSeeds(List<Input> seeds) {
    if (kernel != null && seeds.stream().anyMatch(seed -> seed.length() > Plugin.MAX_GUEST_INPUT)) {
      throw new BadInputException(
          "a workload's input may have %d KB, and a seed has more. Shorten it, or name the file in an argument."
              .formatted(Plugin.MAX_GUEST_INPUT >> 10));
    }
  }
}
