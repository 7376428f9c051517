package dev.deadheat.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.nio.file.FileSystems;
import java.nio.file.Path;

/** Changes this JVM's working directory, for which Java has no call. */
final class WorkingDirectory {
  @SuppressWarnings("restricted")
  private static final MethodHandle CHDIR =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().findOrThrow("chdir"),
              FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS));

  private WorkingDirectory() {}

  /** It takes the --add-opens that pom.xml gives. */
  static boolean canBeChanged() {
    return Path.class.getModule().isOpen("sun.nio.fs", WorkingDirectory.class.getModule());
  }

  static void changeTo(Path directory) {
    try (Arena arena = Arena.ofConfined()) {
      String path = directory.toRealPath().toString();
      assertThat((int) CHDIR.invokeExact(arena.allocateFrom(path))).isZero();
      // Path.toAbsolutePath goes by what the JVM saw at its start.
      Field remembered =
          Class.forName("sun.nio.fs.UnixFileSystem").getDeclaredField("defaultDirectory");
      remembered.setAccessible(true);
      remembered.set(FileSystems.getDefault(), path.getBytes(UTF_8));
    } catch (Throwable e) {
      throw new AssertionError("cannot change to " + directory, e);
    }
  }
}
