package dev.deadheat.target.process;

import dev.deadheat.model.BadInputException;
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
  private final Path path;

  /** Names have one length, because the program's environment decides its stack addresses. */
  private Scratch(Path parent) throws IOException {
    String name = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    path =
        Files.createDirectory(
            parent.resolve("deadheat-" + name),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** In the user's folder for temporary files. */
  public static Scratch onDisk() {
    Path parent =
        Path.of(
            System.getenv().getOrDefault("TMPDIR", "").isEmpty()
                ? "/tmp"
                : System.getenv("TMPDIR"));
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
    return new Scratch(Files.isWritable(sharedMemory) ? sharedMemory : Path.of("/tmp"));
  }

  public Path path() {
    return path;
  }

  /** Leaves an empty folder at the path, whatever the program has done to it. */
  static void renew(Path folder) throws IOException {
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

  @Override
  public void close() {
    try {
      empty(path);
      Files.delete(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
