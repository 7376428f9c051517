package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.model.BadInputException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The guest's whole filesystem. The host's files are copied to the paths that they have on the
 * host, with the links that lead to them, so a command means the same in both.
 */
public final class Initramfs {
  /** The guest holds it twice while it boots. */
  private static final long MAX_BYTES = 256L << 20;

  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  private record Entry(int mode, byte[] content) {}

  private static final Path ROOT = Path.of("/");

  private final Map<Path, Entry> entries = new LinkedHashMap<>();
  private long size;

  public Initramfs() {
    List.of("/dev", "/proc", "/sys", "/tmp").forEach(this::addFolder);
  }

  /** The program that the kernel starts. */
  public Initramfs addInit(Path program) {
    WorkloadFiles.librariesOf(List.of(program)).forEach(this::mirror);
    return addFile("/init", read(program));
  }

  /**
   * All that a command needs, and the folder that it starts in.
   *
   * @param command its first word is an absolute path
   * @throws BadInputException if something is missing that it needs to start
   */
  public Initramfs addCommand(List<String> command, Path directory) {
    mirror(directory);
    WorkloadFiles.of(command, directory).forEach(this::mirror);
    return this;
  }

  /** Gives the modules' paths in the guest, in the same order. */
  public List<String> addModules(List<KernelModule> modules) {
    List<String> paths = new ArrayList<>();
    for (KernelModule module : modules) {
      paths.add("/deadheat/modules/" + module.name() + ".ko");
      addFile(paths.getLast(), module.bytes());
    }
    return paths;
  }

  public Initramfs addFile(String path, byte[] content) {
    addFolder(Path.of(path).resolveSibling("").toString());
    put(Path.of(path), new Entry(Cpio.FILE, content));
    return this;
  }

  private void addFolder(String path) {
    Path folder = ROOT;
    for (Path name : Path.of(path)) {
      folder = folder.resolve(name);
      entries.putIfAbsent(folder, new Entry(Cpio.DIRECTORY, new byte[0]));
    }
  }

  public void write(Path file) throws IOException {
    try (Cpio archive = new Cpio(new BufferedOutputStream(Files.newOutputStream(file)))) {
      for (Map.Entry<Path, Entry> entry : entries.entrySet()) {
        String name = ROOT.relativize(entry.getKey()).toString();
        archive.add(name, entry.getValue().mode(), entry.getValue().content());
      }
    }
  }

  /** Copies each step of a path that exists. */
  private void mirror(Path path) {
    try {
      Path reached = ROOT;
      for (Path name : path.toAbsolutePath()) {
        Path step = reached.resolve(name).normalize();
        reached = step.toRealPath();
        if (step.equals(ROOT) || entries.containsKey(step)) {
          continue;
        }
        if (Files.isSymbolicLink(step)) {
          Path target = Files.readSymbolicLink(step);
          put(step, new Entry(Cpio.LINK, target.toString().getBytes(UTF_8)));
          mirror(step.resolveSibling(target));
        } else if (Files.isDirectory(step)) {
          addFolder(step.toString());
        } else {
          checkRoom(step, Files.size(step));
          put(step, new Entry(Cpio.FILE, read(step)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void put(Path path, Entry entry) {
    checkRoom(path, entry.content().length);
    size += entry.content().length;
    entries.put(path, entry);
  }

  private void checkRoom(Path path, long more) {
    if (size + more > MAX_BYTES) {
      throw new BadInputException(
          "with %s the guest's files exceed %d MiB. Strip the workload and the modules with strip -g, or have it make its data in the guest."
              .formatted(path, MAX_BYTES >> 20));
    }
  }

  private static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new BadInputException(file + " cannot be read. Check its permissions.", e);
    }
  }
}
