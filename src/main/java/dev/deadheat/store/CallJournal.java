package dev.deadheat.store;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.run.CallSink;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The call pairs of a campaign, in a file that only grows. docs/formats.md describes it. */
public final class CallJournal implements CallSink {
  private static final int CALL = 'C';
  private static final int ADJACENT = 'A';
  private static final int CONCURRENT = 'P';
  private static final int RECORD_BYTES = 1 + 2 * Long.BYTES;
  private static final int CHUNK_BYTES = RECORD_BYTES << 12;

  private final Path file;
  private final boolean isResumed;
  private final List<ByteBuffer> unsaved = new ArrayList<>();

  CallJournal(Path file, boolean isResumed) {
    this.file = file;
    this.isResumed = isResumed;
  }

  /** Tells what the earlier parts of a resumed campaign saved, to a fresh sink for each stretch. */
  public void replay(Supplier<CallSink> sinks) {
    if (!isResumed || Files.notExists(file)) {
      return;
    }
    try (InputStream in = Files.newInputStream(file)) {
      for (byte[] bytes = in.readNBytes(CHUNK_BYTES);
          bytes.length > 0;
          bytes = in.readNBytes(CHUNK_BYTES)) {
        replay(ByteBuffer.wrap(bytes), sinks.get());
      }
    } catch (IOException e) {
      throw new BadInputException("cannot read " + file + ". Check its permissions.", e);
    }
  }

  private static void replay(ByteBuffer records, CallSink sink) {
    while (records.remaining() >= RECORD_BYTES) {
      int kind = records.get();
      long first = records.getLong();
      long second = records.getLong();
      switch (kind) {
        case CALL -> sink.call(first, second);
        case ADJACENT -> sink.adjacent(first, second);
        case CONCURRENT -> sink.concurrent(first, second);
        // A machine that lost power can leave zeros.
        default -> {}
      }
    }
  }

  @Override
  public void call(long call, long function) {
    add(CALL, call, function);
  }

  @Override
  public void adjacent(long first, long second) {
    add(ADJACENT, first, second);
  }

  @Override
  public void concurrent(long first, long second) {
    add(CONCURRENT, first, second);
  }

  private void add(int kind, long first, long second) {
    if (unsaved.isEmpty() || !unsaved.getLast().hasRemaining()) {
      unsaved.add(ByteBuffer.allocate(CHUNK_BYTES));
    }
    unsaved.getLast().put((byte) kind).putLong(first).putLong(second);
  }

  /** A record that a kill or a full disk cut in two is overwritten. */
  void save() throws IOException {
    try (FileChannel out =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      out.position(out.size() - out.size() % RECORD_BYTES);
      for (ByteBuffer chunk : unsaved) {
        ByteBuffer records = chunk.duplicate().flip();
        while (records.hasRemaining()) {
          out.write(records);
        }
      }
    }
    unsaved.clear();
  }
}
