package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.binary.kernel.KernelModules;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What goes into a guest.
 *
 * @param traced the modules whose code is traced
 * @param patterns of the built-in functions that are
 */
record GuestContents(
    Launch launch,
    Guest guest,
    KernelImage kernel,
    List<KernelModule> traced,
    List<String> patterns) {
  private static final String SCRATCH = "/scratch";
  private static final String INPUT = "/deadheat/input";

  /**
   * Finds the files. With nothing named, the disk's filesystem is traced, or else the kernel.
   *
   * @throws BadInputException if one is missing, or does not fit the kernel
   */
  static GuestContents of(Launch launch, Guest guest) {
    KernelImage kernel = KernelImage.open(guest.kernel());
    KernelModules available = new KernelModules(kernel);
    List<KernelModule> traced = new ArrayList<>();
    List<String> patterns = new ArrayList<>(guest.patterns());
    boolean isNothingNamed = launch.modules().isEmpty() && patterns.isEmpty();
    String disk = guest.disk();
    if (isNothingNamed && disk != null) {
      traced.addAll(available.findLoadable(List.of(disk)));
    }
    for (String name : launch.modules()) {
      available.find(name).ifPresentOrElse(traced::add, () -> patterns.add("*" + name + "_*"));
    }
    if (isNothingNamed && traced.isEmpty()) {
      patterns.add(disk == null ? Guest.ALL_BUT_THE_CORE : "*" + disk + "_*");
    }
    return new GuestContents(launch, guest, kernel, traced, patterns);
  }

  /** Whether nothing says where in the kernel to look. */
  boolean hasNoHint() {
    return patterns.contains(Guest.ALL_BUT_THE_CORE);
  }

  /** One of the files that the build of the probe makes. */
  static Path built(String name) {
    return Path.of(System.getProperty("deadheat.home"), "target", "probe", name);
  }

  Optional<ScratchDisk> createDisk(Path folder) throws IOException {
    String type = guest.disk();
    return type == null ? Optional.empty() : Optional.of(ScratchDisk.create(type, folder));
  }

  /** In the order in which they are loaded. */
  List<KernelModule> modules(Optional<ScratchDisk> disk) {
    KernelModules available = new KernelModules(kernel);
    List<KernelModule> wanted = new ArrayList<>(traced);
    disk.ifPresent(present -> wanted.addAll(available.findLoadable(present.modules())));
    return available.loadOrder(wanted);
  }

  /** The setup is read by probe/kernel/agent/agent.c. */
  void writeInitramfs(List<KernelModule> modules, Path file) throws IOException {
    Initramfs files = new Initramfs().addInit(built("deadheat-agent"));
    files.addCommand(launch.command(), launch.directory());
    String disk = guest.disk();
    List<String> setup =
        new ArrayList<>(
            disk == null ? List.of("", launch.directory().toString()) : List.of(disk, SCRATCH));
    setup.add(launch.isFuzzed() && !launch.namesInput() ? INPUT : "");
    // Tests such as LTP's read it, to see whether they apply.
    Path configuration = kernel.configuration().orElse(null);
    if (configuration != null) {
      files.addFile("/boot/config-" + kernel.release(), Files.readAllBytes(configuration));
    }
    for (List<String> list : List.of(files.addModules(modules), environment(), command())) {
      setup.add(String.valueOf(list.size()));
      setup.addAll(list);
    }
    files.addFile("/deadheat/setup", (String.join("\0", setup) + "\0").getBytes(UTF_8)).write(file);
  }

  private static List<String> environment() {
    return List.of(
        "PATH=" + HostCommands.searchPath(),
        "LD_LIBRARY_PATH=" + System.getenv().getOrDefault("LD_LIBRARY_PATH", ""),
        "HOME=" + SCRATCH,
        "TMPDIR=" + SCRATCH);
  }

  /** A workload that starts on the disk must still find the files that it is given. */
  private List<String> command() {
    return launch.command().stream()
        .map(word -> launch.isFuzzed() ? word.replace(Launch.PLACE_OF_INPUT, INPUT) : word)
        .map(
            word -> {
              Path file = launch.directory().resolve(word);
              return guest.disk() != null && Files.isRegularFile(file) ? file.toString() : word;
            })
        .toList();
  }
}
