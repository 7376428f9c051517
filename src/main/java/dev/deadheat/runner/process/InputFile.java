package dev.deadheat.runner.process;

import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.Input;
import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives each run of a fuzzed program its input, as AFL++ does: in a file whose path takes the place
 * of {@code @@}, or else as standard input.
 */
final class InputFile implements AutoCloseable {
  private final Path folder;
  private final Path file;
  private final Path heldFile;

  /** A fork server keeps its standard input open, so that must stay one file, whatever its name. */
  private final @Nullable FileChannel standardInput;

  private Input input = new Input(new byte[0]);

  /** The path has one length, because the arguments decide the program's stack addresses. */
  InputFile(Path scratch, Launch launch) throws IOException {
    folder = Files.createDirectory(scratch.resolve("inputs"));
    file = folder.resolve("input");
    heldFile = scratch.resolve("held-input");
    standardInput =
        launch.namesInput()
            ? null
            : FileChannel.open(
                Files.createLink(file, Files.createFile(heldFile)), StandardOpenOption.WRITE);
  }

  /** The launch as the program is to see it. */
  Launch placedIn(Launch launch) {
    List<String> command = new ArrayList<>(launch.command());
    command
        .subList(1, command.size())
        .replaceAll(word -> word.replace(Launch.PLACE_OF_INPUT, file.toString()));
    String client = launch.client();
    return new Launch(
        command,
        launch.directory(),
        standardInput == null ? launch.input() : file,
        launch.reset(),
        client == null ? null : client.replace(Launch.PLACE_OF_INPUT, file.toString()),
        launch.modules(),
        launch.isPrebuilt(),
        launch.isFuzzed(),
        launch.test(),
        null);
  }

  /** With null, the last input is given again. */
  void write(@Nullable Input next) throws IOException {
    input = next == null ? input : next;
    if (standardInput != null) {
      for (ByteBuffer bytes = ByteBuffer.wrap(input.bytes()); bytes.hasRemaining(); ) {
        standardInput.write(bytes, bytes.position());
      }
      standardInput.truncate(input.length());
    }
    // The program may have renamed the file, or left its output beside it.
    if (standardInput == null || !Files.exists(file) || !Files.isSameFile(file, heldFile)) {
      Scratch.renew(folder);
      Files.write(file, input.bytes());
    }
  }

  @Override
  public void close() throws IOException {
    if (standardInput != null) {
      standardInput.close();
    }
  }
}
