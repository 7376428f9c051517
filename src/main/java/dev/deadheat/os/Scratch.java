package dev.deadheat.os;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Shortage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** A private folder that is removed with all that is in it. */
public final class Scratch implements AutoCloseable {
  private static final long LEAST_SHARED_BYTES = 1 << 20;

  private final Path path;
  private final CleanupWatchdog.Entry watched;

  /** Names have one length, because the program's environment decides its stack addresses. */
  private Scratch(Path parent) throws IOException {
    String name = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    path = parent.resolve("deadheat-" + name);
    watched = CleanupWatchdog.removes(path);
    try {
      Files.createDirectory(
          path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException e) {
      watched.close();
      throw e;
    }
  }

  /** In the user's folder for temporary files. */
  public static Scratch onDisk() {
    String named = System.getenv().getOrDefault("TMPDIR", "");
    Path parent = Path.of(named.isEmpty() ? "/tmp" : named);
    try {
      return new Scratch(parent.toAbsolutePath());
    } catch (IOException e) {
      throw new BadInputException(
          "cannot create a folder in " + parent + ". Set TMPDIR to a writable folder.", e);
    }
  }

  /** Where shared memory is never written to a disk, and paths are short enough for a socket. */
  public static Scratch inMemory() throws IOException {
    Path sharedMemory = Path.of("/dev/shm");
    if (hasLessRoom(sharedMemory, LEAST_SHARED_BYTES)) {
      throw Shortage.SHARED_MEMORY.refusal();
    }
    return new Scratch(Files.isWritable(sharedMemory) ? sharedMemory : Path.of("/tmp"));
  }

  /** Not so for a read-only file system, or one that has no size. */
  public static boolean hasLessRoom(Path folder, long bytes) {
    return folder.toFile().getUsableSpace() < bytes
        && folder.toFile().getTotalSpace() > 0
        && Files.isWritable(folder);
  }

  public Path path() {
    return path;
  }

  /** Leaves an empty folder at the path, whatever the program has done to it. */
  public static void renew(Path folder) throws IOException {
    if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
      empty(folder);
    } else {
      Files.deleteIfExists(folder);
      Files.createDirectory(folder);
    }
  }

  private static void empty(Path folder) throws IOException {
    if (!Files.isReadable(folder) || !Files.isWritable(folder) || !Files.isExecutable(folder)) {
      Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
          empty(entry);
        }
        Files.deleteIfExists(entry);
      }
    }
  }

  /** What cannot be removed now, as when descriptors have run out, is left to the watchdog. */
  @Override
  public void close() {
    try {
      empty(path);
      Files.delete(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    watched.close();
  }
}
