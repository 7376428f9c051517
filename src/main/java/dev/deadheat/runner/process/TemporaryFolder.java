package dev.deadheat.runner.process;

import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The TMPDIR of the runs. */
final class TemporaryFolder implements AutoCloseable {
  private final Path scratch;
  private @Nullable Scratch passage;
  private Path path;

  TemporaryFolder(Path scratch) {
    this.scratch = scratch;
    path = scratch.resolve("tmp");
  }

  Path path() {
    return path;
  }

  /**
   * Leaves it empty. A server that drops root must still be able to use it, so it is then open to
   * every user, under a name that none can list or guess.
   */
  void renew(boolean isForServer) throws IOException {
    if (isForServer && passage == null && Files.getAttribute(scratch, "unix:uid").equals(0)) {
      passage = Scratch.onDisk();
      Files.setPosixFilePermissions(passage.path(), PosixFilePermissions.fromString("rwx--x--x"));
      // Short enough to leave room for the name of a Unix socket.
      path = passage.path().resolve(UUID.randomUUID().toString().substring(19));
    }
    Scratch.renew(path);
    if (passage != null) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
    }
  }

  @Override
  public void close() {
    if (passage != null) {
      passage.close();
    }
  }
}
