package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Durations;
import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * A guest that has booted and loaded its modules. Its memory is a file, which each restored guest
 * maps privately, so a restore copies nothing and any number can live at once.
 */
record Snapshot(Scratch scratch, GuestContents contents, Path bootable, AddressMap addresses)
    implements AutoCloseable {
  private static final Duration LONGEST_BOOT = Duration.ofMinutes(2);
  private static final String LEAVE_MEMORY_OUT =
      "'capabilities': [{'capability': 'x-ignore-shared', 'state': true}]";

  /**
   * Boots the guest, with no plugin.
   *
   * @throws BadInputException if it does not come up
   */
  static Snapshot boot(GuestContents contents, BooleanSupplier isStopped) throws IOException {
    Path bootable = contents.kernel().bootable();
    Scratch scratch = Scratch.onDisk();
    try {
      Path folder = Files.createDirectory(scratch.path().resolve("boot"));
      Optional<ScratchDisk> disk = contents.createDisk(folder);
      List<KernelModule> modules = contents.modules(disk);
      contents.writeInitramfs(modules, scratch.path().resolve(Qemu.INITRAMFS_FILE));
      Snapshot snapshot =
          new Snapshot(scratch, contents, bootable, new AddressMap(contents.kernel(), modules));
      try (Qemu qemu = new Qemu(bootable, folder, true, disk, List.of())) {
        snapshot.awaitAgent(qemu, isStopped);
        save(qemu);
      }
      return snapshot;
    } catch (RuntimeException | IOException e) {
      scratch.close();
      throw e;
    }
  }

  private void awaitAgent(Qemu qemu, BooleanSupplier isStopped) throws IOException {
    for (long end = System.nanoTime() + LONGEST_BOOT.toNanos(); ; ) {
      boolean isAlive = qemu.isAlive();
      String[] words = qemu.agentSays();
      switch (words[0]) {
        case "ready" -> {
          checkLoaded(qemu);
          return;
        }
        case "section" -> addresses.addSection(words[1]);

        default -> {
          if (isStopped.getAsBoolean()) {
            throw new BadInputException("stopped while the guest was booting.");
          }
          if (!isAlive || System.nanoTime() > end) {
            throw qemu.refusal(
                "%s did not boot%s. It needs a serial console, an initramfs and devtmpfs built in."
                    .formatted(
                        contents.kernel().path(),
                        isAlive ? " within " + Durations.text(LONGEST_BOOT) : ""));
          }
          LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
      }
    }
  }

  private void checkLoaded(Qemu qemu) throws IOException {
    for (KernelModule module : contents.traced()) {
      if (!addresses.isLoaded(module)) {
        throw qemu.refusal(
            module.name() + " found no device in the guest, and so did not load. Name another.");
      }
    }
  }

  private static void save(Qemu qemu) throws IOException {
    try (Monitor monitor = new Monitor(qemu)) {
      monitor.ask("migrate-set-capabilities", LEAVE_MEMORY_OUT);
      monitor.ask("migrate", "'uri': 'exec:cat >../devices'");
      monitor.await("query-migrate", "completed");
    } catch (IOException e) {
      throw qemu.refusal(
          "QEMU could not save the guest: " + e.getMessage() + ". See that $TMPDIR has room.");
    }
  }

  /**
   * Gives a running guest.
   *
   * @param folder one of {@link #newFolder}
   * @throws BadInputException if QEMU cannot, as when it has no plugins
   */
  Qemu restore(Path folder, Optional<ScratchDisk> disk, List<String> options) throws IOException {
    List<String> all = Stream.concat(Stream.of("-incoming", "defer"), options.stream()).toList();
    Qemu qemu = new Qemu(bootable, folder, false, disk, all);
    try (Monitor monitor = new Monitor(qemu)) {
      monitor.ask("migrate-set-capabilities", LEAVE_MEMORY_OUT);
      monitor.ask("migrate-incoming", "'uri': 'exec:cat ../devices'");
      monitor.await("query-status", "running");
      return qemu;
    } catch (IOException e) {
      try (qemu) {
        throw qemu.refusal(
            qemu.errors().contains("plugin")
                ? Qemu.program()
                    + " cannot load Deadheat's plugin. Use a QEMU from 7.2 to 10 that was built"
                    + " with --enable-plugins, as Debian's is."
                : "QEMU could not restore the guest: " + e.getMessage() + ".");
      }
    }
  }

  /** For the files of one QEMU at a time. */
  Path newFolder() throws IOException {
    return Files.createTempDirectory(scratch.path(), "guest");
  }

  @Override
  public void close() {
    scratch.close();
  }
}
